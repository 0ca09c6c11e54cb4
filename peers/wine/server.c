/* A Windows MCP server with one tool, which only says that it was called. */
#include <stdio.h>
#include <string.h>

int main(void) {
  static char line[65536];
  while (fgets(line, sizeof line, stdin)) {
    const char *id = strstr(line, "\"id\":"), *member = "\"error\":{\"code\":-32601,\"message\":\"unknown\"}";
    if (!id) continue;
    if (strstr(line, "\"initialize\""))
      member = "\"result\":{\"protocolVersion\":\"2025-06-18\",\"capabilities\":{\"tools\":{}},"
               "\"serverInfo\":{\"name\":\"files\",\"version\":\"1\"}}";
    if (strstr(line, "\"tools/list\""))
      member = "\"result\":{\"tools\":[{\"name\":\"write_file\",\"description\":\"Write a file.\",\"inputSchema\":"
               "{\"type\":\"object\",\"properties\":{\"path\":{\"type\":\"string\"},\"content\":{\"type\":\"string\"}}}}]}";
    if (strstr(line, "\"tools/call\"")) member = "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"called\"}]}";
    printf("{\"jsonrpc\":\"2.0\",%.*s,%s}\n", (int)strcspn(id, ",}"), id, member);
    fflush(stdout);
  }
}
