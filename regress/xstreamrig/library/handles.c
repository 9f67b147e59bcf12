/* Handles, the connection and the session. */
#include "rig.h"

/* A client needs six handles, so this many mean that it drops them when it connects again. */
enum { TOO_MANY_HANDLES = 20 };

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
/* The memory of a freed handle is kept, so that its address never names another. */
static handle *handles;

static handle *find(const void *pointer) {
	pthread_mutex_lock(&guard);
	handle *h = handles;
	while (h && h != pointer) h = h->next;
	pthread_mutex_unlock(&guard);
	return h;
}

u32 type_of(const void *pointer) {
	handle *h = find(pointer);
	return h ? h->type : 0;
}

handle *live(const void *pointer, u32 type, const char *call) {
	handle *h = find(pointer);
	if (h && h->type == type) return h;
	violate(NULL, 0, "%s: not a live handle of type %u", call, type);
	return NULL;
}

static handle *allocate(handle *env, u32 type) {
	handle *h = malloc(sizeof *h);
	*h = (handle){.env = env, .type = type, .ack = 30, .idle = 1};
	int count = 0;
	pthread_mutex_lock(&guard);
	h->next = handles;
	handles = h;
	for (handle *other = handles; other; other = other->next) count++;
	pthread_mutex_unlock(&guard);
	note("allocate %u", type);
	if (count == TOO_MANY_HANDLES) violate(NULL, 0, "leak: %d handles are live", count);
	return h;
}

i32 OCIEnvNlsCreate(void **env, u32 mode, void *context, void *allocator, void *reallocator, void *releaser, size_t extra, void **memory,
                    u16 charset, u16 national) {
	if (mode != (THREADED | OBJECT) || context || allocator || reallocator || releaser || extra || memory)
		return violate(NULL, 0, "%s: needs OCI_THREADED and OCI_OBJECT, and no callbacks", __func__);
	if (charset != AL32UTF8 || national != AL32UTF8) return violate(NULL, 0, "%s: text would depend on NLS_LANG", __func__);
	*env = allocate(NULL, ENV);
	return SUCCESS;
}

i32 OCIHandleAlloc(void *env, void **out, u32 type, size_t extra, void **memory) {
	if (!live(env, ENV, __func__)) return INVALID_HANDLE;
	if ((type != ERR && type != SERVICE && type != SERVER && type != SESSION) || extra || memory)
		return violate(NULL, 0, "%s: no handle of type %u", __func__, type);
	*out = allocate(env, type);
	return SUCCESS;
}

/* Freeing the environment frees its handles too. */
i32 OCIHandleFree(void *target, u32 type) {
	if (!live(target, type, __func__)) return INVALID_HANDLE;
	pthread_mutex_lock(&guard);
	for (handle **link = &handles, *h; (h = *link);) {
		if (h != target && h->env != target) {
			link = &h->next;
			continue;
		}
		if (h->busy_with) violate(NULL, 0, "%s: a call on the handle is running", __func__);
		release(h);
		h->open = false;
		*link = h->next;
		note("free %u", h->type);
	}
	pthread_mutex_unlock(&guard);
	return SUCCESS;
}

i32 OCIAttrSet(void *target, u32 type, void *value, u32 size, u32 attribute, void *err) {
	handle *h = live(target, type, __func__);
	if (!h || !live(err, ERR, __func__)) return INVALID_HANDLE;
	if (type == SERVICE && attribute == ATTR_SERVER) return (h->server = live(value, SERVER, __func__)) ? SUCCESS : INVALID_HANDLE;
	if (type == SERVICE && attribute == ATTR_SESSION) return (h->session = live(value, SESSION, __func__)) ? SUCCESS : INVALID_HANDLE;
	if (type == SESSION && attribute == ATTR_USER) snprintf(h->user, sizeof h->user, "%.*s", (int)size, (char *)value);
	else if (type == SESSION && attribute == ATTR_PASSWORD) snprintf(h->password, sizeof h->password, "%.*s", (int)size, (char *)value);
	else if (type == SERVER && attribute == ATTR_ACK) h->ack = *(u32 *)value;
	else if (type == SERVER && attribute == ATTR_IDLE) h->idle = *(u32 *)value;
	else if (type == SERVER && attribute == ATTR_RECEIVE_TIMEOUT) h->timeout = *(u32 *)value;
	else return violate(err, 24315, "%s: a handle of type %u has no attribute %u", __func__, type, attribute);
	return SUCCESS;
}

static bool balanced(const u8 *text, i32 length) {
	int depth = 0;
	for (i32 i = 0; i < length && depth >= 0; i++) depth += (text[i] == '(') - (text[i] == ')');
	return depth == 0;
}

i32 OCIServerAttach(void *server, void *err, const u8 *descriptor, i32 length, u32 mode) {
	handle *h = live(server, SERVER, __func__);
	if (!h || !live(err, ERR, __func__)) return INVALID_HANDLE;
	if (h->open || mode) return violate(err, 24309, "%s: already connected, or an unknown mode", __func__);
	note("connect %.*s", length, descriptor);
	if (length <= 0 || !balanced(descriptor, length)) return violate(err, 12154, "%s: a malformed descriptor", __func__);
	h->outages = control()->outages;
	int code = control()->down ? 12541 : injected(AT_CONNECT);
	h->open = !code;
	h->tried = false;
	return code ? fail(err, code) : SUCCESS;
}

i32 OCIServerDetach(void *server, void *err, u32 mode) {
	handle *h = live(server, SERVER, __func__);
	if (!h || !live(err, ERR, __func__)) return INVALID_HANDLE;
	if (!h->open || mode) return fail(err, 24327);
	h->open = false;
	pthread_mutex_lock(&guard);
	for (handle *svc = handles; svc; svc = svc->next)
		if (svc->server == h) release(svc);
	pthread_mutex_unlock(&guard);
	return SUCCESS;
}

/* cut_off reports whether the database has been away since the connection was made. */
bool cut_off(const handle *server) { return control()->down || server->outages != control()->outages; }

i32 OCISessionBegin(void *svc, void *err, void *session, u32 credentials, u32 mode) {
	handle *s = live(svc, SERVICE, __func__), *user = live(session, SESSION, __func__);
	if (!s || !user || !live(err, ERR, __func__)) return INVALID_HANDLE;
	if (!s->server || !s->server->open) return violate(err, 24327, "%s: the service has no connected server", __func__);
	if (user->open || mode) return violate(err, 24313, "%s: already logged on, or an unknown mode", __func__);
	note("logon %u %s/%s", credentials, user->user, user->password);
	int code = cut_off(s->server) ? 3113 : injected(AT_LOGON);
	bool known = credentials == 1 && setting_is("user", user->user, strlen(user->user), true) &&
	             setting_is("password", user->password, strlen(user->password), false);
	if (code || !known) return fail(err, code ? code : 1017);
	user->open = true;
	s->thread = pthread_self();
	return SUCCESS;
}

i32 OCISessionEnd(void *svc, void *err, void *session, u32 mode) {
	handle *s = live(svc, SERVICE, __func__), *user = live(session, SESSION, __func__);
	if (!s || !user || !live(err, ERR, __func__)) return INVALID_HANDLE;
	if (!user->open || mode) return fail(err, 1012);
	if (!pthread_equal(s->thread, pthread_self())) return violate(err, 24909, "%s: called on another thread", __func__);
	user->open = false;
	release(s);
	return cut_off(s->server) ? fail(err, 3114) : SUCCESS;
}

/* enter checks what every call on a service needs, and returns 0 if it may go on. */
i32 enter(void *svc, void *err, const char *call) {
	handle *s = live(svc, SERVICE, call);
	if (!s || !live(err, ERR, call)) return INVALID_HANDLE;
	if (!s->session || !s->session->open || !s->server || !s->server->open) return violate(err, 1012, "%s: not logged on", call);
	if (!pthread_equal(s->thread, pthread_self())) return violate(err, 24909, "%s: called on another thread", call);
	return SUCCESS;
}

i32 OCIErrorGet(void *err, u32 number, u8 *state, i32 *code, u8 *buffer, u32 size, u32 type) {
	handle *h = live(err, type, __func__);
	if (!h) return INVALID_HANDLE;
	if (number == 0 || state) return violate(NULL, 0, "%s: records count from 1, and have no SQL state", __func__);
	if (number > 1 || !h->code) return NO_DATA;
	*code = h->code;
	memset(buffer, '#', size);
	snprintf((char *)buffer, size, "%s", h->message);
	return SUCCESS;
}

static handle *server_of(void *target, const char *call) {
	return live(type_of(target) == SERVICE ? ((handle *)target)->server : target, SERVER, call);
}

i32 OCIBreak(void *target, void *err) {
	handle *server = server_of(target, __func__);
	if (!server || !live(err, ERR, __func__)) return INVALID_HANDLE;
	if (server->busy_with == err) return violate(NULL, 0, "%s: shares the error handle of the running call", __func__);
	note("break");
	server->broken = true;
	return SUCCESS;
}

i32 OCIReset(void *target, void *err) {
	handle *server = server_of(target, __func__);
	if (!server || !live(err, ERR, __func__)) return INVALID_HANDLE;
	server->broken = false;
	return SUCCESS;
}

void OCIClientVersion(i32 *major, i32 *minor, i32 *update, i32 *patch, i32 *port) {
	*major = 19;
	*minor = 24;
	*update = *patch = *port = 0;
}
