"""From a YAML file to validated operators."""
