from shop_project import shop  # noqa: F401
