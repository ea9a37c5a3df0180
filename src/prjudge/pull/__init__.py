"""How a pull request stands: its verdict, what was said of it before, and what people say. Only reads."""
