"""More Python programs for the benchmark: `simulation`, `journal` or `database`."""
import dataclasses
import logging
import os
import sqlite3
import sys


@dataclasses.dataclass
class Body:
    place: float
    speed: float

    def step(self) -> "Body":
        return Body(self.place + self.speed, self.speed * 0.99)


def simulation() -> None:
    """Its objects are small, so they come from Python's own pools."""
    bodies = [Body(number, 1) for number in range(500)]
    for _ in range(4000):
        bodies = [body.step() for body in bodies]


def journal() -> None:
    """Several lines take turns to call the same functions, deep in the standard library."""
    logging.basicConfig(filename=os.devnull, level=logging.INFO,
                        format="%(asctime)s %(levelname)s %(name)s %(message)s")
    log = logging.getLogger("shop")
    for number in range(10000):
        log.info("order %d has come", number)
        log.warning("order %d is late", number)
        log.error("order %d is lost", number)


def database() -> None:
    """Each statement gives up the GIL several times, and takes the extension's own locks."""
    rows = 40000
    connection = sqlite3.connect(":memory:")
    connection.execute("create table users(id integer primary key, name text)")
    for number in range(rows):
        connection.execute("insert into users values(?, ?)", (number, f"user {number}"))
    for number in range(rows):
        connection.execute("select name from users where id = ?", (number,)).fetchone()


{"simulation": simulation, "journal": journal, "database": database}[sys.argv[1]]()
