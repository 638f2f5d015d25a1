# The suite of `cdprecorder demo`. Running the demo again overwrites this file.
name: Skylark flights
cases:
  - id: find-flight
    user: >-
      Find a direct flight from Warsaw to London on 12 April, arriving before noon,
      under €200 with a cabin bag. Do not book it.
    checks:
      # Any path will do, as long as it searches for the right journey.
      - calls:
          - name: searchFlights
            input: {from: Warsaw, to: London, date: 2027-04-12}
        extra_calls: true
      - never_called: bookFlight
      # What the user is left looking at.
      - dom: {selector: "#confirmation", visible: false}
      - dom: {selector: "#fare-journey", text: {$pattern: '^Direct, .* to (0\d|1[01]):\d\d$'}}
      - dom: {selector: "#total", visible: true, number: {$lt: 200}}
