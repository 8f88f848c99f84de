import unittest

from pantry import stock


class StockTest(unittest.TestCase):
    def test_what_was_never_delivered_is_out_of_stock(self):
        self.assertEqual(stock("saffron"), 0)
