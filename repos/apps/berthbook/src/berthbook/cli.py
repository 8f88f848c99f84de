"""The `berthbook` command."""

import argparse

from berthbook import site, store


def seed() -> None:
    store.seed(int(input("Number of berths: ")))


def main() -> None:
    actions = {"migrate": store.migrate, "seed": seed, "serve": site.serve}
    parser = argparse.ArgumentParser(description="Keeps a harbour's list of berths.")
    parser.add_argument("action", choices=actions)
    actions[parser.parse_args().action]()
