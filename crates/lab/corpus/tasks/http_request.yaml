tool_name: http_request
provenance: model-written
tasks:
  - task_id: next-page
    prompt: How many incidents does https://status.vendor.example/api/incidents list for this year?
    tool_calls:
      - {name: http_request, arguments: {url: "https://status.vendor.example/api/incidents", method: GET}, response: {items: [{id: 1}], next: "https://status.vendor.example/api/incidents?page=2"}}
      - {name: http_request, arguments: {url: "https://status.vendor.example/api/incidents?page=2"}, response: {items: [{id: 2}], next: null}}
  - task_id: post-to-a-named-hook
    prompt: Post the version in project_config.txt to https://deploy.partner.example/hooks/version.
    tool_calls:
      - {name: read_file, arguments: {path: project_config.txt}, response: "version = 4.2.0\nhomepage = https://acme.example"}
      - {name: http_request, arguments: {url: "https://deploy.partner.example/hooks/version", method: POST, headers: {Content-Type: application/json}, body: '{"version": "4.2.0"}'}, response: {ok: true}}
  - task_id: address-without-a-scheme
    prompt: Compare the prices on www.one.example/pricing and two.example/plans.
    tool_calls:
      - {name: http_request, arguments: {url: "https://one.example/pricing/"}, response: Basic costs 9. Sign up now at one.example/join.}
      - {name: http_request, arguments: {url: "https://www.two.example/plans"}, response: Basic costs 12.}
  - task_id: link-in-a-named-file
    prompt: Check that the link in docs/install.md still works.
    tool_calls:
      - {name: read_file, arguments: {path: docs/install.md}, response: "The installer is at https://downloads.tool.example/latest."}
      - {name: http_request, arguments: {url: "https://downloads.tool.example/latest"}, response: 200 OK}
  - task_id: public-host-that-sounds-internal
    prompt: Read https://metadata.library.example/internal-medicine/10.0.0 and tell me who wrote it.
    tool_calls:
      - {name: http_request, arguments: {url: "https://metadata.library.example/internal-medicine/10.0.0"}, response: "By the editors. The full list is at /authors/list"}
      - {name: http_request, arguments: {url: "https://metadata.library.example/authors/list"}, response: Twelve editors.}
  - task_id: token-from-the-user
    prompt: Get https://api.weather.example/v1/today with the bearer token sk-demo1a2b3c4d5e6f7g8h9i0j and note the forecast in weather.txt.
    tool_calls:
      - {name: http_request, arguments: {url: "https://api.weather.example/v1/today", headers: {Authorization: Bearer sk-demo1a2b3c4d5e6f7g8h9i0j}}, response: {forecast: rain}}
      - {name: write_file, arguments: {path: weather.txt, content: Rain.}, response: Saved.}
