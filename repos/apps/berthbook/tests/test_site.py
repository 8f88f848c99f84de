import unittest

from berthbook import site, store


class Site(unittest.TestCase):
    def test_the_harbour_has_its_berths(self):
        self.assertEqual(len(store.berths()), 12)

    def test_a_berth_without_a_boat_is_free(self):
        self.assertIn("<li>1: free", site.page())
