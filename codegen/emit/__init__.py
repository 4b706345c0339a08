"""From operators to the text of a package."""
