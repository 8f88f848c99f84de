import unittest

from tidetable import height


class HeightTest(unittest.TestCase):
    def test_both_waves_peak_at_hour_zero(self):
        self.assertAlmostEqual(height("Eel Sound", 0), 2.4)

    def test_low_water_follows_six_hours_later(self):
        self.assertLess(height("North Quay", 6), 1)
