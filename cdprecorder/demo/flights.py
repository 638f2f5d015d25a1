"""The made-up timetable. Every flight leaves daily."""

from typing import NamedTuple


class Flight(NamedTuple):
    id: str
    airline: str
    origin: str
    destination: str
    departs: str  # local time
    arrives: str
    via: str | None
    fare: int  # euros
    cabin_bag_fee: int

    def summary(self) -> dict[str, object]:
        """What a search shows. The fee for a bag is only in the fare's details."""
        return {
            "flightId": self.id,
            "airline": self.airline,
            "from": self.origin,
            "to": self.destination,
            "departs": self.departs,
            "arrives": self.arrives,
            "via": self.via,
            "fare": self.fare,
        }

    def details(self) -> dict[str, object]:
        return {**self.summary(), "cabinBagFee": self.cabin_bag_fee}


FLIGHTS = {
    flight.id: flight
    for flight in (
        Flight("MB77", "Meridian Blue", "Warsaw", "London", "05:40", "10:55", "Frankfurt", 124, 25),
        Flight("NW101", "Northwind", "Warsaw", "London", "06:10", "07:50", None, 180, 40),
        Flight("VA214", "Vistula Air", "Warsaw", "London", "07:25", "09:05", None, 189, 0),
        Flight("VA218", "Vistula Air", "Warsaw", "London", "09:35", "11:15", None, 236, 0),
        Flight("NW105", "Northwind", "Warsaw", "London", "13:20", "15:00", None, 96, 40),
        Flight("VA215", "Vistula Air", "London", "Warsaw", "10:05", "13:35", None, 172, 0),
        Flight("MB31", "Meridian Blue", "Warsaw", "Lisbon", "08:15", "11:25", None, 158, 25),
    )
}
