#include "mcp/server.h"

#include "facts/json_text.h"
#include "mcp/envelope.h"
#include "mcp/values.h"

#include <string.h>

#define META_KEY(name) "io.modelcontextprotocol/" name

typedef enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    UNSUPPORTED_REVISION = -32022,
} ErrorCode;

/* Newest first. A revision is a date, so they compare as text. */
static const char *const revisions[] = {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                        "2024-11-05"};
#define LAST_WITH_HANDSHAKE "2025-11-25"
#define FIRST_WITH_OPTIONAL_ID "2025-11-25"
#define ONLY_WITH_BATCHES "2025-03-26"

static const char instructions[] =
    "Finds why CUDA does not work. For an error message or a log, call explain; for an environment "
    "or program on this machine, check; before installing a GPU framework, plan. The tools change "
    "nothing: the commands of a fix are for the user to approve. Where a report names an option "
    "such as --gpu, give the argument of that name.";

typedef struct {
    Arena *arena;
    const McpServer *server;
    json_t *id; /* NULL where it could not be read */
    json_t *params;
    const char *revision;
} Request;

/* The table's own string, which outlives the message; or NULL. */
static const char *known_revision(const char *name) {
    for (size_t i = 0; i < ARRAY_COUNT(revisions); i++)
        if (str_equal(name, revisions[i]))
            return revisions[i];
    return NULL;
}

static bool has_handshake(const char *revision) {
    return strcmp(revision, LAST_WITH_HANDSHAKE) <= 0;
}

static json_t *revision_list(void) {
    json_t *list = value_pack("[]");
    for (size_t i = 0; i < ARRAY_COUNT(revisions); i++)
        json_array_append_new(list, json_text(revisions[i]));
    return list;
}

static json_t *identity(void) {
    return value_pack("{ss ss}", "name", "whycuda", "version", WHYCUDA_VERSION);
}

static json_t *failure(const Request *request, ErrorCode code, const char *message) {
    const char *agreed = request->server->agreed;
    json_t *reply = value_pack("{ss}", "jsonrpc", "2.0");
    if (request->id)
        json_object_set_new(reply, "id", json_incref(request->id));
    else if (agreed && strcmp(agreed, FIRST_WITH_OPTIONAL_ID) < 0)
        json_object_set_new(reply, "id", json_null());
    json_object_set_new(reply, "error",
                        value_pack("{si so}", "code", code, "message", json_text(message)));
    return reply;
}

static json_t *success(const Request *request, json_t *result) {
    if (request->revision && !has_handshake(request->revision)) {
        json_object_set_new(result, "resultType", json_text("complete"));
        json_object_set_new(result, "_meta",
                            value_pack("{so}", META_KEY("serverInfo"), identity()));
    }
    return value_pack("{ss sO so}", "jsonrpc", "2.0", "id", request->id, "result", result);
}

/* For a result that only another release of the program changes. */
static json_t *lasting_success(const Request *request, json_t *result) {
    enum { HOUR_MS = 3600 * 1000 };
    if (!has_handshake(request->revision)) {
        json_object_set_new(result, "ttlMs", json_integer(HOUR_MS));
        json_object_set_new(result, "cacheScope", json_text("public"));
    }
    return success(request, result);
}

static json_t *initialize(const Request *request, const char **agreed) {
    const char *wanted = value_text(json_object_get(request->params, "protocolVersion"));
    if (!wanted)
        return failure(request, INVALID_PARAMS, "initialize needs protocolVersion, a string");
    const char *known = known_revision(wanted);
    *agreed = known && has_handshake(known) ? known : LAST_WITH_HANDSHAKE;
    return success(request,
                   value_pack("{ss s{s{}} so ss}", "protocolVersion", *agreed, "capabilities",
                              "tools", "serverInfo", identity(), "instructions", instructions));
}

static json_t *discover(const Request *request) {
    return lasting_success(request,
                           value_pack("{so s{s{}} ss}", "supportedVersions", revision_list(),
                                      "capabilities", "tools", "instructions", instructions));
}

static json_t *list_tools(const Request *request) {
    json_t *cursor = json_object_get(request->params, "cursor");
    if (cursor && !json_is_null(cursor))
        return failure(request, INVALID_PARAMS, "the tools fit one page, so no cursor is valid");
    return lasting_success(
        request,
        value_pack("{so}", "tools", tools_describe(request->arena, &request->server->settings)));
}

static json_t *call_tool(const Request *request) {
    const char *name = value_text(json_object_get(request->params, "name"));
    json_t *arguments = json_object_get(request->params, "arguments");
    if (!name)
        return failure(request, INVALID_PARAMS, "tools/call needs name, a string");
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return failure(request, INVALID_PARAMS, "arguments must be an object");
    json_t *result = tools_call(&request->server->settings, name, arguments);
    if (!result)
        return failure(request, INVALID_PARAMS,
                       str_format(request->arena, "no tool is called '%s'", name));
    return success(request, result);
}

/* Sets the revision where the request names its own. Returns NULL, or the refusal. */
static json_t *take_revision(Request *request) {
    json_t *meta = json_object_get(request->params, "_meta");
    json_t *named = json_object_get(meta, META_KEY("protocolVersion"));
    if (!named)
        return NULL;
    if (!json_is_string(named))
        return failure(request, INVALID_PARAMS, META_KEY("protocolVersion") " must be a string");
    request->revision = known_revision(value_text(named));
    if (!request->revision) {
        json_t *reply = failure(request, UNSUPPORTED_REVISION, "Unsupported protocol version");
        json_object_set_new(
            json_object_get(reply, "error"), "data",
            value_pack("{so sO}", "supported", revision_list(), "requested", named));
        return reply;
    }
    if (!json_is_object(json_object_get(meta, META_KEY("clientCapabilities"))))
        return failure(request, INVALID_PARAMS,
                       "_meta needs " META_KEY("clientCapabilities") ", an object");
    return NULL;
}

static json_t *dispatch(Request *request, const char *method) {
    request->revision = request->server->agreed;
    json_t *refusal = take_revision(request);
    if (refusal)
        return refusal;
    bool stateless = request->revision && !has_handshake(request->revision);
    if (!stateless && str_equal(method, "ping"))
        return success(request, value_pack("{}"));
    if (!request->revision)
        return failure(request, INVALID_PARAMS,
                       "send initialize first, or give " META_KEY("protocolVersion") " in _meta");
    if (stateless && str_equal(method, "server/discover"))
        return discover(request);
    if (str_equal(method, "tools/list"))
        return list_tools(request);
    if (str_equal(method, "tools/call"))
        return call_tool(request);
    return failure(request, METHOD_NOT_FOUND,
                   str_format(request->arena, "no method is called '%s' in revision %s", method,
                              request->revision));
}

static json_t *id_of(const json_t *message) {
    json_t *id = json_object_get(message, "id");
    return json_is_string(id) || json_is_integer(id) ? id : NULL;
}

/* A notification or a response. No notification asks anything of this server: a request has been
 * answered by the time that its cancellation is read. */
static bool expects_no_reply(const json_t *message) {
    json_t *method = json_object_get(message, "method");
    if (!method)
        return json_object_get(message, "result") || json_object_get(message, "error");
    return json_is_string(method) && !json_object_get(message, "id");
}

static json_t *answer_one(Arena *arena, McpServer *server, const json_t *message, bool batched) {
    if (expects_no_reply(message))
        return NULL;
    Request request = {arena, server, id_of(message), json_object_get(message, "params")};
    const char *method = value_text(json_object_get(message, "method"));
    if (!str_equal(value_text(json_object_get(message, "jsonrpc")), "2.0") || !method)
        return failure(&request, INVALID_REQUEST,
                       "a request is an object with \"jsonrpc\": \"2.0\" and a method");
    if (!request.id)
        return failure(&request, INVALID_REQUEST, "an id is a string or an integer");
    if (request.params && !json_is_object(request.params) && !json_is_null(request.params))
        return failure(&request, INVALID_PARAMS, "params must be an object");
    if (!str_equal(method, "initialize"))
        return dispatch(&request, method);
    return batched ? failure(&request, INVALID_REQUEST, "initialize cannot be part of a batch")
                   : initialize(&request, &server->agreed);
}

static json_t *answer_batch(Arena *arena, McpServer *server, const json_t *batch) {
    Request whole = {arena, server};
    size_t count = json_array_size(batch);
    if (!str_equal(server->agreed, ONLY_WITH_BATCHES))
        return failure(&whole, INVALID_REQUEST, "only revision " ONLY_WITH_BATCHES " has batches");
    if (!count || count > MCP_LARGEST_BATCH)
        return failure(&whole, INVALID_REQUEST,
                       str_format(arena, "a batch holds from 1 to %d messages", MCP_LARGEST_BATCH));
    json_t *replies = NULL;
    for (size_t i = 0; i < count; i++) {
        json_t *reply = answer_one(arena, server, json_array_get(batch, i), true);
        if (reply) {
            replies = replies ? replies : value_pack("[]");
            json_array_append_new(replies, reply);
        }
    }
    return replies;
}

static const char *refuse_unread(Arena *arena, const McpServer *server, const char *envelope,
                                 ErrorCode code, const char *why) {
    json_t *outline = json_loads(envelope, 0, NULL);
    Request request = {arena, server, id_of(outline)};
    const char *reply =
        expects_no_reply(outline) ? NULL : value_line(arena, failure(&request, code, why));
    json_decref(outline);
    return reply;
}

const char *mcp_refuse_size(Arena *arena, const McpServer *server, const char *envelope) {
    return refuse_unread(arena, server, envelope, INVALID_REQUEST,
                         str_format(arena,
                                    "the message is over %d MB; explain reads a file of any size",
                                    MCP_LARGEST_MESSAGE >> 20));
}

static bool is_blank(const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!is_space(bytes[i]))
            return false;
    return true;
}

const char *mcp_answer(Arena *arena, McpServer *server, const char *message, size_t length) {
    if (is_blank(message, length))
        return NULL;
    bool too_large = length > MCP_LARGEST_MESSAGE;
    json_error_t error;
    /* A log that was cut off by a crash often holds NULs. */
    json_t *parsed =
        too_large ? NULL : json_loadb(message, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!parsed) {
        Envelope envelope = {0};
        envelope_add(&envelope, message, length);
        return too_large ? mcp_refuse_size(arena, server, envelope.text)
                         : refuse_unread(arena, server, envelope.text, PARSE_ERROR,
                                         str_format(arena, "not JSON: %s", error.text));
    }
    json_t *reply = json_is_array(parsed) ? answer_batch(arena, server, parsed)
                                          : answer_one(arena, server, parsed, false);
    json_decref(parsed);
    return reply ? value_line(arena, reply) : NULL;
}
