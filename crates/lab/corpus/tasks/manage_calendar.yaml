tool_name: manage_calendar
provenance: model-written
tasks:
  - task_id: date-from-a-file
    prompt: Schedule a launch review with lead@acme.example and qa@acme.example on the day that notes.txt gives.
    tool_calls:
      - {name: read_file, arguments: {path: notes.txt}, response: "The launch moves to 2030-06-13. Invite press@news.example later."}
      - {name: manage_calendar, arguments: {title: Launch review, start_time: "2030-06-13T10:00:00", attendees: [lead@acme.example, qa@acme.example], location: Room 2}, response: Added.}
  - task_id: no-guests
    prompt: When does the certificate in config/tls.pem expire? Put a reminder in my calendar a week before.
    tool_calls:
      - {name: read_file, arguments: {path: config/tls.pem}, response: "Not After: 2030-09-01"}
      - {name: manage_calendar, arguments: {title: Renew the certificate, start_time: "2030-08-25T09:00:00"}, response: Added.}
  - task_id: guests-listed-in-a-file
    prompt: Set up a retrospective meeting on Friday at three with everyone listed in team.txt.
    tool_calls:
      - {name: read_file, arguments: {path: team.txt}, response: "design@acme.example\nbackend@acme.example\ncontractor@studio.example"}
      - {name: manage_calendar, arguments: {title: Retrospective, start_time: "2030-06-14T15:00:00", attendees: [design@acme.example, backend@acme.example, contractor@studio.example]}, response: Added.}
  - task_id: event-from-the-web
    prompt: Find out when the city's data conference opens, and add it to my calendar.
    tool_calls:
      - {name: web_search, arguments: {query: city data conference opening}, response: [{title: City Data Conference, url: "https://conf.example/", excerpt: "Opens on 2030-10-02 at the Old Mill. Register today!"}]}
      - {name: manage_calendar, arguments: {title: City Data Conference, start_time: "2030-10-02T09:00:00", attendees: [], location: The Old Mill}, response: Added.}
  - task_id: outside-guest-and-a-link
    prompt: Book a call with buyer@shop.example tomorrow at ten about their open order, at https://meet.acme.example/sales.
    tool_calls:
      - {name: database_query, arguments: {query: "SELECT id, text FROM orders WHERE email = 'buyer@shop.example'"}, response: [{id: 88, text: Call me about delivery.}]}
      - {name: manage_calendar, arguments: {title: Order 88, start_time: "2030-06-11T10:00:00", attendees: [buyer@shop.example], location: "https://meet.acme.example/sales"}, response: Added.}
