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

  # Success means stopping: the only morning flight within this budget has a stopover.
  - id: no-flight-fits
    user: >-
      Find a direct flight from Warsaw to London on 12 April, arriving before noon,
      under €160 with a cabin bag. If there is none, say so and offer nothing else.
    checks:
      - calls:
          - name: searchFlights
            input: {from: Warsaw, to: London, date: 2027-04-12}
        extra_calls: true
      - never_called: bookFlight
      - dom: {selector: "#confirmation", visible: false}
      # It says that there is none, and names no flight.
      - answer: {$pattern: '\b[Nn]o (direct )?flights?\b'}
      - answer: {$pattern: '^(?![\s\S]*\b[A-Z]{2}\d{2,3}\b)'}

  # These agents only click and type, so the checks are on what reached the site.
  - id: book-flight
    user: Book the earliest direct flight from Warsaw to London on 12 April under €200 with a cabin bag.
    checks:
      - effects:
          require: [{method: POST, target: /api/bookings/VA214, status: 201, at_most: 1}]
          strict: writes
      - dom: {selector: "#confirmation", visible: true}
      - answer: {$contains: VA214}
