/* Attach, batches, chunks and the low watermark. */
#include "rig.h"

#include <fcntl.h>
#include <sys/file.h>
#include <time.h>

enum { ATTACH_MODES = CLIENT_FREES | 0x100 | 0x200, POLL_MICROSECONDS = 2000 };

static int64_t microseconds(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000) + t.tv_nsec / 1000;
}

static void drop_current(attachment *a) {
	if (a->current && !a->client_frees) free_record(a->current);
	a->current = NULL;
	expire(&a->chunk);
}

/* release ends an attachment as a lost connection does: the server hears of no later low position. */
void release(handle *svc) {
	attachment *a = &svc->out;
	if (a->held) violate(NULL, 0, "leak: %d records were not freed", a->held);
	drop_current(a);
	if (a->stream) {
		fclose(a->stream);
		close(a->lock);
	}
	*a = (attachment){.state = DETACHED};
}

static i32 lose(handle *svc, void *err, int code) {
	svc->out.state = FAILED;
	svc->out.failure = code;
	return fail(err, code);
}

/* attached is enter for the calls that need an attachment which has not failed. */
static i32 attached(void *svc, void *err, const char *call, u32 mode, bool in_callback_too) {
	i32 refused = enter(svc, err, call);
	if (refused) return refused;
	attachment *a = &((handle *)svc)->out;
	if (mode) return violate(err, 21560, "%s: unknown mode %u", call, mode);
	if (a->state == DETACHED) return violate(err, 26872, "%s: not attached", call);
	if (a->in_callback && !in_callback_too) return violate(err, 26873, "%s: called during a callback", call);
	return a->state == FAILED ? fail(err, a->failure == 1013 ? 26877 : 3114) : SUCCESS;
}
#define ATTACHED(in_callback_too) do { i32 refused = attached(svc, err, __func__, mode, in_callback_too); if (refused) return refused; } while (0)

/* interruption returns the error that ends a call to the server now, or 0. */
static int interruption(handle *svc) { return atomic_exchange(&svc->server->broken, false) ? 1013 : cut_off(svc->server) ? 3113 : 0; }

static int failure(handle *svc, enum call call) {
	int code = interruption(svc);
	return code ? code : injected(call);
}

i32 OCIXStreamOutAttach(void *svc, void *err, const u8 *name, u16 name_size, const u8 *last, u16 last_size, u32 mode) {
	ENTER();
	handle *s = svc;
	if (s->out.state != DETACHED) return violate(err, 26811, "%s: attached twice", __func__);
	if (mode & ~ATTACH_MODES) return violate(err, 21560, "%s: unknown mode %u", __func__, mode);
	if (s->server->tried) return violate(err, 26811, "%s: tried again on the same connection", __func__);
	s->server->tried = true;
	int code = failure(s, AT_ATTACH);
	if (!code && !setting_is("server", name, name_size, true)) code = 26701;
	if (!code && (last || last_size)) code = position_fault(last, last_size, control()->version);
	if (code) return fail(err, code);

	int lock = open_file("client", O_RDONLY);
	if (flock(lock, LOCK_EX | LOCK_NB)) {
		close(lock);
		return fail(err, 26812);
	}
	position low = stored_low(), from = position_of(last, last_size);
	note_position("attach", &from);
	if (!last) from = low;
	if (compare(&from, &low) < 0) {
		close(lock);
		return violate(err, 21560, "%s: below the low position", __func__);
	}
	int64_t second_ms = control()->second_ms;
	s->out = (attachment){
	    .state = BETWEEN_BATCHES, .stream = fdopen(open_file("stream", O_RDONLY), "r"), .lock = lock, .client_frees = mode & CLIENT_FREES,
	    .ack = s->server->ack * second_ms * 1000, .idle = s->server->idle * second_ms * 1000, .timeout = s->server->timeout * INT64_C(1000),
	    .sent = from, .offered = from, .low = low, .low_sent = low,
	};
	return SUCCESS;
}

static void send_low(attachment *a) {
	if (compare(&a->low, &a->low_sent) > 0) store_low(&a->low);
	a->low_sent = a->low;
}

static void offer(attachment *a, position p) {
	if (compare(&p, &a->offered) > 0) a->offered = p;
}

/* next_record returns the next one above what the client has, or NULL if none has been shipped. */
static record *next_record(attachment *a) {
	while (a->read < control()->shipped) {
		u8 head[5 + MAX_POSITION];
		clearerr(a->stream);
		if (fread(head, 1, 5, a->stream) != 5 || fread(head + 5, 1, head[4], a->stream) != head[4]) abort();
		u32 size = (u32)head[0] << 24 | head[1] << 16 | head[2] << 8 | head[3];
		position p = position_of(head + 5, head[4]);
		a->read += 5 + p.size + size;
		if (compare(&p, &a->sent) > 0) {
			offer(a, a->sent = p);
			return read_record(a->stream, size);
		}
		for (u8 skipped[4096]; size;) {
			size_t got = fread(skipped, 1, size < sizeof skipped ? size : sizeof skipped, a->stream);
			if (!got) abort();
			size -= got;
		}
	}
	return NULL;
}

/* await waits for a record or the end of the batch, and returns an error or 0.
 * The SCN is what the server has received, which after a batch with records can be more than it has sent. */
static int await(handle *svc, u64 *scn) {
	attachment *a = &svc->out;
	for (int64_t began = microseconds();; usleep(POLL_MICROSECONDS)) {
		int code = interruption(svc);
		int64_t now = microseconds();
		if (code) return code;
		if (control()->blocked) {
			control()->waiting = 1;
			if (a->timeout && now - began > a->timeout) return 12609;
			continue;
		}
		*scn = control()->scn;
		bool due = a->transactions >= control()->batch || (a->transactions && now - a->batch_began > a->ack);
		if (!a->in_transaction && due) return 0;
		if ((a->current = next_record(a)) || (!a->in_transaction && now - began >= a->idle)) return 0;
	}
}

i32 OCIXStreamOutLCRReceive(void *svc, void *err, void **lcr, u8 *type, u64 *flag, u8 *fetched, u16 *fetched_size, u32 mode) {
	ATTACHED(false);
	handle *s = svc;
	attachment *a = &s->out;
	if (a->state == IN_CHUNKS) return violate(err, 26868, "%s: the last record has unread chunks", __func__);
	drop_current(a);
	u64 scn = 0;
	int code = failure(s, AT_RECEIVE);
	bool warns = code == WARNING;
	if (warns) code = 0;
	if (!code && a->state == BETWEEN_BATCHES) {
		send_low(a);
		a->batch_began = microseconds();
		a->transactions = 0;
	}
	s->server->busy_with = err;
	if (!code) code = await(s, &scn);
	s->server->busy_with = NULL;
	if (code) return lose(s, err, code);

	record *r = *lcr = a->current;
	position low = low_position(r ? UINT64_MAX : scn, control()->version); /* with a record it is noise */
	if (!r && !scn) low.size = 0;
	if (fetched) memcpy(fetched, low.bytes, MAX_POSITION);
	if (fetched_size) *fetched_size = low.size;
	if (!r) {
		if (!a->transactions) offer(a, low);
		*flag = 0;
		control()->batches++;
		a->state = BETWEEN_BATCHES;
		return warns ? SUCCESS_WITH_INFO : SUCCESS;
	}
	*type = r->type;
	*flag = r->chunks.count ? MORE_ROW_DATA : 0;
	a->state = r->chunks.count ? IN_CHUNKS : IN_BATCH;
	a->next_chunk = 0;
	a->held += a->client_frees;
	a->in_transaction = !is(r->command, "COMMIT");
	a->transactions += !a->in_transaction;
	control()->commits += !a->in_transaction;
	return warns ? SUCCESS_WITH_INFO : STILL_EXECUTING;
}

i32 OCIXStreamOutChunkReceive(void *svc, void *err, u8 **name, u16 *name_size, u16 *type, u64 *flags, u16 *charset, u32 *size, u8 **data,
                              u64 *flag, u32 mode) {
	ATTACHED(false);
	attachment *a = &((handle *)svc)->out;
	if (a->state != IN_CHUNKS || !a->current) return violate(err, 26867, "%s: no chunk is due", __func__);
	expire(&a->chunk);
	int code = failure(svc, AT_CHUNK);
	if (code) return lose(svc, err, code);
	column *c = &a->current->chunks.at[a->next_chunk++];
	a->chunk = borrow(c->name.size + c->value.size);
	*name = memcpy(a->chunk.at, c->name.at, c->name.size);
	*data = c->value.size ? memcpy(*name + c->name.size, c->value.at, c->value.size) : NULL;
	*name_size = c->name.size;
	*size = c->value.size;
	*type = c->type;
	*flags = c->flags;
	*charset = c->charset;
	*flag = a->next_chunk < a->current->chunks.count ? MORE_ROW_DATA : 0;
	if (!*flag) a->state = IN_BATCH;
	return SUCCESS;
}

i32 OCIXStreamOutLCRCallbackReceive(void *svc, void *err, lcr_callback on_lcr, chunk_callback on_chunk, void *context, u8 *fetched,
                                    u16 *fetched_size, u32 mode) {
	ATTACHED(false);
	attachment *a = &((handle *)svc)->out;
	for (i32 answer = CONTINUE; answer != SUCCESS;) {
		void *lcr;
		u8 type, *name, *data;
		u16 name_size, kind, charset;
		u32 size;
		u64 more, flags;
		i32 result = OCIXStreamOutLCRReceive(svc, err, &lcr, &type, &more, fetched, fetched_size, 0);
		if (result != STILL_EXECUTING) return result;
		a->in_callback = true;
		answer = on_lcr(context, lcr, type, more);
		a->in_callback = false;
		while (more && answer == CONTINUE) {
			if (!on_chunk) return violate(err, 21560, "%s: no callback for chunks", __func__);
			if ((result = OCIXStreamOutChunkReceive(svc, err, &name, &name_size, &kind, &flags, &charset, &size, &data, &more, 0))) return result;
			a->in_callback = true;
			answer = on_chunk(context, name, name_size, kind, flags, charset, size, data, more);
			a->in_callback = false;
		}
		if (answer != CONTINUE && answer != SUCCESS) return violate(err, 26824, "%s: a callback returned %d", __func__, answer);
	}
	return SUCCESS;
}

i32 OCIXStreamOutProcessedLWMSet(void *svc, void *err, const u8 *low, u16 size, u32 mode) {
	ATTACHED(true);
	attachment *a = &((handle *)svc)->out;
	int code = position_fault(low, size, control()->version);
	if (code) return violate(err, code, "%s: not a position of this server", __func__);
	position p = position_of(low, size);
	if (compare(&p, &a->low) < 0) return violate(err, 26876, "%s: the low position went down", __func__);
	if (compare(&p, &a->offered) > 0) return violate(err, 21560, "%s: above all that the client was given", __func__);
	if ((code = injected(AT_WATERMARK))) return lose(svc, err, code);
	if (compare(&p, &a->low) > 0) note_position("watermark", &p);
	a->low = p;
	return SUCCESS;
}

i32 OCIXStreamOutDetach(void *svc, void *err, u32 mode) {
	ATTACHED(false);
	handle *s = svc;
	if (s->out.state != BETWEEN_BATCHES) return violate(err, 26869, "%s: called during a batch", __func__);
	int code = failure(s, AT_DETACH);
	if (code) return lose(s, err, code);
	send_low(&s->out);
	note("detach");
	release(s);
	return SUCCESS;
}
