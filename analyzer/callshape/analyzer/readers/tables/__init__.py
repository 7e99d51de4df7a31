"""What all inputs with one event a record share: tables, JSON lines and text logs."""
