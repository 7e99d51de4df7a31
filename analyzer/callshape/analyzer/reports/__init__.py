"""The only code that prints or renders."""
