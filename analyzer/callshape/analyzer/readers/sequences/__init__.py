"""The formats that give each trace whole, one module each."""
