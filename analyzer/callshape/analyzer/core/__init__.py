"""The values that every step of the pipeline shares."""
