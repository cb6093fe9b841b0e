import unittest

from basket import total


class Total(unittest.TestCase):
    def test_prices_add_up(self) -> None:
        self.assertEqual(total([250, 100]), 350)
