/* Records in memory. What has expired becomes unreadable, so a client that keeps a pointer gets SIGSEGV. */
#include "rig.h"

#include <sys/mman.h>

/* So many expired areas keep their addresses, before those may be given out again. */
enum { QUARANTINE = 512 };

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static span expired[QUARANTINE];
static unsigned oldest;
static record *records;

span borrow(u32 size) {
	span memory = {mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size + 1};
	if (memory.at == MAP_FAILED) abort();
	memory.at[size] = '#'; /* nothing ends in NUL */
	return memory;
}

void expire(span *memory) {
	span gone = *memory;
	if (!gone.at) return;
	*memory = (span){0};
	if (mmap(gone.at, gone.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED) abort();
	pthread_mutex_lock(&guard);
	span *slot = &expired[oldest++ % QUARANTINE];
	if (slot->at) munmap(slot->at, slot->size);
	*slot = gone;
	pthread_mutex_unlock(&guard);
}

static u64 number(u8 **at, size_t size) {
	u64 n = 0;
	for (size_t i = 0; i < size; i++) n = n << 8 | *(*at)++;
	return n;
}

/* A byte of noise follows each field. */
static span field(u8 **at) {
	span s = {.size = number(at, 4)};
	s.at = *at;
	*at += s.size + 1;
	return s;
}

static columns list(u8 **at) {
	columns all = {.count = number(at, 4)};
	all.at = calloc(all.count + 1, sizeof(column));
	for (column *c = all.at; c < all.at + all.count; c++) {
		c->name = field(at);
		c->value = field(at);
		c->type = number(at, 2);
		c->charset = number(at, 2);
		c->indicator = number(at, 2);
		c->form = number(at, 1);
		c->flags = number(at, 8);
	}
	return all;
}

/* read_record reads what Record.append in record.go wrote. */
record *read_record(FILE *stream, u32 size) {
	span memory = borrow(sizeof(record) + size);
	record *r = (record *)memory.at;
	u8 *at = (u8 *)(r + 1);
	if (fread(at, 1, size, stream) != size) abort();
	r->memory = memory;
	span *fields[] = {&r->position, &r->database, &r->command, &r->owner, &r->object, &r->tag, &r->xid, &r->time, &r->kind, &r->sql, &r->user};
	for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) *fields[i] = field(&at);
	r->type = number(&at, 1);
	r->flags = number(&at, 8);
	r->offset = number(&at, 4);
	r->amount = number(&at, 4);
	columns *lists[] = {&r->old, &r->new, &r->attributes, &r->chunks, &r->lob};
	for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) *lists[i] = list(&at);
	pthread_mutex_lock(&guard);
	r->next = records;
	records = r;
	pthread_mutex_unlock(&guard);
	return r;
}

void free_record(record *r) {
	pthread_mutex_lock(&guard);
	record **link = &records;
	while (*link != r) link = &(*link)->next;
	*link = r->next;
	pthread_mutex_unlock(&guard);
	columns *lists[] = {&r->old, &r->new, &r->attributes, &r->chunks, &r->lob};
	for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) free(lists[i]->at);
	span memory = r->memory;
	expire(&memory);
}

/* record_at returns the live record whose memory holds an address, or NULL. */
record *record_at(const void *pointer) {
	pthread_mutex_lock(&guard);
	record *r = records;
	while (r && (uintptr_t)pointer - (uintptr_t)r >= r->memory.size) r = r->next;
	pthread_mutex_unlock(&guard);
	return r;
}
