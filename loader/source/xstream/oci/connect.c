// Loading the library, and the life of a connection.
#include "shim.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HANDLE_ENV = 1, HANDLE_ERROR = 2, HANDLE_SERVICE = 3, HANDLE_SERVER = 8, HANDLE_SESSION = 9 };
enum { ATTR_SERVER = 6, ATTR_SESSION = 7, ATTR_USER = 22, ATTR_PASSWORD = 23, ATTR_ACK = 350, ATTR_IDLE = 351, ATTR_TIMEOUT = 436 };
enum { THREADED_WITH_OBJECTS = 3, AL32UTF8 = 873, BY_PASSWORD = 1, OCI_ERROR = -1 };

// The library stays loaded until the program ends.
int xs_load(const char *path, xs_library *into, char *why, size_t room) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library) {
		snprintf(why, room, "%s", dlerror());
		return -1;
	}
#define F(name, ...) \
	if (!(*(void **)&into->name = dlsym(library, #name))) { \
		snprintf(why, room, "%s has no function %s", path, #name); \
		return -1; \
	}
	XS_FUNCTIONS(F)
	F(OCIClientVersion, )
#undef F
	i32 *v = into->version;
	into->OCIClientVersion(v, v + 1, v + 2, v + 3, v + 4);
	return 0;
}

int xs_fail(xs_conn *c, const char *call, i32 status) {
	c->call = call;
	c->code = 0;
	if (status != OCI_ERROR || !c->err || c->oci.OCIErrorGet(c->err, 1, NULL, &c->code, c->message, XS_MESSAGE, HANDLE_ERROR) != 0)
		snprintf(c->message, XS_MESSAGE, "it returned %d", status);
	c->message[XS_MESSAGE - 1] = 0;
	return -1;
}

static int logon(xs_conn *c, const char *descriptor, const char *user, const char *password, u32 ack, u32 idle, u32 timeout) {
	CALL(OCIEnvNlsCreate, &c->env, THREADED_WITH_OBJECTS, NULL, NULL, NULL, NULL, 0, NULL, AL32UTF8, AL32UTF8);
	CALL(OCIHandleAlloc, c->env, &c->err, HANDLE_ERROR, 0, NULL);
	CALL(OCIHandleAlloc, c->env, &c->break_err, HANDLE_ERROR, 0, NULL);
	CALL(OCIHandleAlloc, c->env, &c->server, HANDLE_SERVER, 0, NULL);
	CALL(OCIHandleAlloc, c->env, &c->svc, HANDLE_SERVICE, 0, NULL);
	CALL(OCIHandleAlloc, c->env, &c->session, HANDLE_SESSION, 0, NULL);
	CALL(OCIServerAttach, c->server, c->err, descriptor, strlen(descriptor), 0);
	c->connected = 1;
	CALL(OCIAttrSet, c->svc, HANDLE_SERVICE, c->server, 0, ATTR_SERVER, c->err);
	CALL(OCIAttrSet, c->session, HANDLE_SESSION, user, strlen(user), ATTR_USER, c->err);
	CALL(OCIAttrSet, c->session, HANDLE_SESSION, password, strlen(password), ATTR_PASSWORD, c->err);
	CALL(OCISessionBegin, c->svc, c->err, c->session, BY_PASSWORD, 0);
	c->logged_on = 1;
	CALL(OCIAttrSet, c->svc, HANDLE_SERVICE, c->session, 0, ATTR_SESSION, c->err);
	CALL(OCIAttrSet, c->server, HANDLE_SERVER, &ack, 0, ATTR_ACK, c->err);
	CALL(OCIAttrSet, c->server, HANDLE_SERVER, &idle, 0, ATTR_IDLE, c->err);
	CALL(OCIAttrSet, c->server, HANDLE_SERVER, &timeout, 0, ATTR_TIMEOUT, c->err);
	return 0;
}

// The library may put in signal handlers of its own, which would keep signals from Go. They are taken out again.
int xs_logon(xs_conn *c, const char *descriptor, const char *user, const char *password, u32 ack, u32 idle, u32 timeout) {
	const int signals[] = {SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGURG, SIGSEGV, SIGBUS, SIGFPE};
	enum { COUNT = sizeof signals / sizeof *signals };
	struct sigaction saved[COUNT];
	for (int i = 0; i < COUNT; i++) sigaction(signals[i], NULL, &saved[i]);
	int result = logon(c, descriptor, user, password, ack, idle, timeout);
	for (int i = 0; i < COUNT; i++) sigaction(signals[i], &saved[i], NULL);
	return result;
}

int xs_position(xs_conn *c, const u8 *number, u8 version, u8 *position, u16 *size) {
	CALL(OCILCRSCNToPosition2, c->svc, c->err, position, size, number, version, 0);
	return 0;
}

int xs_attach(xs_conn *c, const char *server, const u8 *position, u16 size) {
	CALL(OCIXStreamOutAttach, c->svc, c->err, server, strlen(server), position, size, 0);
	return 0;
}

int xs_set_low(xs_conn *c, const u8 *position, u16 size) {
	CALL(OCIXStreamOutProcessedLWMSet, c->svc, c->err, position, size, 0);
	return 0;
}

int xs_detach(xs_conn *c) {
	CALL(OCIXStreamOutDetach, c->svc, c->err, 0);
	return 0;
}

void xs_break(xs_conn *c) { c->oci.OCIBreak(c->svc, c->break_err); }

// After a lost connection these calls fail, and there is nothing more to do about it.
void xs_free(xs_conn *c) {
	if (c->logged_on) c->oci.OCISessionEnd(c->svc, c->err, c->session, 0);
	if (c->connected) c->oci.OCIServerDetach(c->server, c->err, 0);
	if (c->session) c->oci.OCIHandleFree(c->session, HANDLE_SESSION);
	if (c->svc) c->oci.OCIHandleFree(c->svc, HANDLE_SERVICE);
	if (c->server) c->oci.OCIHandleFree(c->server, HANDLE_SERVER);
	if (c->break_err) c->oci.OCIHandleFree(c->break_err, HANDLE_ERROR);
	if (c->err) c->oci.OCIHandleFree(c->err, HANDLE_ERROR);
	if (c->env) c->oci.OCIHandleFree(c->env, HANDLE_ENV);
	free(c->entry);
	free(c);
}
