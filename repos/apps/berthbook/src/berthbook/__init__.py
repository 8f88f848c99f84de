"""Which boat lies at which berth."""
