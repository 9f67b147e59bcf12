/* The outbound server's side: the files that outlive a client, and the errors that it gives. */
#include "rig.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>

static int folder, journal;
static struct control *shared;

static void need(bool done, const char *what) {
	if (!done) {
		perror(what);
		abort();
	}
}

__attribute__((constructor)) static void find_server(void) {
	Dl_info library;
	char path[PATH_MAX];
	need(dladdr(&folder, &library) && realpath(library.dli_fname, path), "xstreamrig: find the library");
	folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	journal = open_file("journal", O_WRONLY | O_APPEND);
	int file = open_file("control", O_RDWR);
	shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	need(shared != MAP_FAILED, "xstreamrig: map the control file");
	close(file);
}

struct control *control(void) { return shared; }

int open_file(const char *name, int flags) {
	int file = openat(folder, name, flags | O_CLOEXEC, 0600);
	need(file >= 0, name);
	return file;
}

static size_t read_file(const char *name, void *into, size_t room) {
	int file = open_file(name, O_RDONLY);
	ssize_t size = read(file, into, room);
	need(size >= 0, name);
	close(file);
	return size;
}

bool setting_is(const char *name, const void *value, size_t size, bool any_case) {
	char want[1024];
	return read_file(name, want, sizeof want) == size && !(any_case ? strncasecmp(want, value, size) : memcmp(want, value, size));
}

/* note adds a line to the journal in one write, so that a kill leaves all of it or none. */
void note(const char *format, ...) {
	char text[4000];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	for (char *end; (end = strchr(text, '\n'));) *end = ' ';
	char line[sizeof text + 16];
	int size = snprintf(line, sizeof line, "%d %s\n", getpid(), text);
	need(write(journal, line, size) == size, "xstreamrig: write the journal");
}

void note_position(const char *what, const position *p) {
	char hex[2 * MAX_POSITION + 1] = "";
	for (int i = 0; i < p->size; i++) sprintf(hex + 2 * i, "%02x", p->bytes[i]);
	note("%s %s", what, hex);
}

position stored_low(void) {
	position p;
	p.size = read_file("low", p.bytes, sizeof p.bytes);
	return p;
}

void store_low(const position *p) {
	int file = open_file("low.next", O_WRONLY | O_CREAT | O_TRUNC);
	need(write(file, p->bytes, p->size) == p->size && !close(file) && !renameat(folder, "low.next", folder, "low"), "xstreamrig: store the low position");
}

/* injected returns the error that the test wants from this call, or 0. */
int injected(enum call call) {
	__typeof__(shared->faults[0]) *fault = &shared->faults[call];
	if (fault->times == 0 || fault->after-- > 0) return 0;
	int code = fault->code;
	if (fault->times > 0) fault->times--;
	return code;
}

/* Messages are translated, so these are in German: only the number and an argument's name can be relied on. */
i32 fail(handle *err, int code) {
	err->code = code;
	snprintf(err->message, sizeof err->message, "ORA-%05d: %s\n", code,
	         code == 21560 ? "Argument last_position ist null, ungültig oder außerhalb des Bereichs" : "Der Aufruf ist fehlgeschlagen");
	note("error %d", code);
	return ERROR;
}

/* violate fails a call that no correct client makes, and records it, so that a client cannot pass by trying again. */
i32 violate(handle *err, int code, const char *format, ...) {
	char text[400];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	note("violation ORA-%05d %s", code, text);
	return err ? fail(err, code) : INVALID_HANDLE;
}
