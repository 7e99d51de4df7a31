"""A bank counter, whose behaviour depends on amounts and roles."""
