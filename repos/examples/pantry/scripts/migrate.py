"""Creates the database that the settings name."""

from pantry import connect

connect().execute("CREATE TABLE IF NOT EXISTS deliveries (item TEXT, amount INTEGER)")
