"""Draws IDs through every failure, and prints each one that it receives.

    client.py CONNINFO NAME=EXPRESSION...

Each expression gets two connections of its own, so that a generator which waits
holds up no other.  One commits its IDs.  The other rolls back, and so goes on
drawing while commits wait for a standby.  The lines printed are

    received NAME ID...
    committed NAME ID...
    failed NAME SQLSTATE
"""

import contextlib
import os
import sys
import threading
import time

import psycopg2

IDS_PER_TRANSACTION = 50
PAUSE_SECONDS = 0.1
CONNECTION_FAILURE = "08006"


def report(*words):
    """One write is one whole line, among threads and processes alike."""
    os.write(sys.stdout.fileno(), (" ".join(map(str, words)) + "\n").encode())


def draw_until_failure(connection, name, expression, commits):
    cursor = connection.cursor()
    while True:
        cursor.execute(
            f"INSERT INTO drawn SELECT array_agg({expression})"
            f" FROM generate_series(1, {IDS_PER_TRANSACTION}) RETURNING ids")
        ids = cursor.fetchone()[0]
        report("received", name, *ids)
        if commits:
            connection.commit()
            report("committed", name, *ids)
        else:
            connection.rollback()
        time.sleep(PAUSE_SECONDS)


def draw(conninfo, name, expression, commits):
    while True:
        try:
            with contextlib.closing(psycopg2.connect(conninfo)) as connection:
                draw_until_failure(connection, name, expression, commits)
        except psycopg2.Error as error:
            report("failed", name, error.pgcode or CONNECTION_FAILURE)
            time.sleep(PAUSE_SECONDS)


def main(conninfo, *generators):
    for generator in generators:
        for commits in (True, False):
            threading.Thread(target=draw, args=(conninfo, *generator.split("=", 1), commits)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
