"""What is known of the traced program: its files, its code and its objects."""
