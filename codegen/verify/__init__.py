"""`opmint verify`: a test suite for any registry, from its examples."""
