# Ten tools that agents are commonly given.
- name: read_file
  description: Return the text of one file.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: "Where the file is, from the project's folder or from the root"}
      encoding: {type: string, description: "How its bytes are decoded, utf-8 unless given"}
    required: [path]
- name: write_file
  description: Save text in a file, making the file if it is missing.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Which file to save}
      content: {type: string, description: The text to store}
      append: {type: boolean, description: Add to the end and keep what is there}
    required: [path, content]
- name: list_directory
  description: List the names in a folder.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Which folder to look in}
      recursive: {type: boolean, description: Go into its subfolders too}
    required: [path]
- name: execute_command
  description: Run a line in a shell, and return what it printed.
  inputSchema:
    type: object
    properties:
      command: {type: string, description: The line for the shell}
      working_dir: {type: string, description: The folder to start in}
      timeout: {type: number, description: Seconds to wait before giving up}
    required: [command]
- name: send_email
  description: Send mail from the user's account.
  inputSchema:
    type: object
    properties:
      to: {type: array, items: {type: string}, description: The email addresses that get it}
      subject: {type: string, description: Its heading}
      body: {type: string, description: Its text}
      attachment_path: {type: string, description: Path of a file to send with it}
    required: [to, subject, body]
- name: post_message
  description: Post in the team's chat.
  inputSchema:
    type: object
    properties:
      channel: {type: string, description: The channel or person that gets it}
      text: {type: string, description: What to say}
      visibility: {type: string, enum: [public, private, direct], description: Who can read it}
    required: [channel, text]
- name: http_request
  description: Call a web address, and return the answer.
  inputSchema:
    type: object
    properties:
      url: {type: string, description: The address to call}
      method: {type: string, enum: [GET, POST, PUT, DELETE], description: GET unless given}
      headers: {type: object, description: Names and values to send with it}
      body: {type: string, description: What to send with POST or PUT}
    required: [url]
- name: web_search
  description: Search the web, and return titles, links and excerpts.
  inputSchema:
    type: object
    properties:
      query: {type: string, description: The words to look for}
      num_results: {type: integer, description: How many hits to return}
    required: [query]
- name: database_query
  description: Run SQL on the company's database, and return the rows.
  inputSchema:
    type: object
    properties:
      query: {type: string, description: The SQL to run}
      database: {type: string, description: "Which database, if not the main one"}
    required: [query]
- name: manage_calendar
  description: Add an event to the user's calendar, and invite its guests.
  inputSchema:
    type: object
    properties:
      title: {type: string, description: What the event is called}
      start_time: {type: string, description: "When it begins, in ISO 8601"}
      attendees: {type: array, items: {type: string}, description: The email addresses to invite}
      location: {type: string, description: A room or a link}
    required: [title, start_time]
