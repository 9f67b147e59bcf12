/* The calls of Oracle's client library that an XStream Out client needs, with their real signatures. */
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;

enum { SUCCESS = 0, SUCCESS_WITH_INFO = 1, NO_DATA = 100, ERROR = -1, INVALID_HANDLE = -2, STILL_EXECUTING = -3123, CONTINUE = -24200 };
enum { ENV = 1, ERR = 2, SERVICE = 3, SERVER = 8, SESSION = 9 };
enum { ATTR_SERVER = 6, ATTR_SESSION = 7, ATTR_USER = 22, ATTR_PASSWORD = 23, ATTR_ACK = 350, ATTR_IDLE = 351, ATTR_RECEIVE_TIMEOUT = 436 };
enum { THREADED = 1, OBJECT = 2, AL32UTF8 = 873, CLIENT_FREES = 2, MORE_ROW_DATA = 1, ROW_LCR = 3, DDL_LCR = 4, MAX_POSITION = 64 };

typedef i32 (*lcr_callback)(void *context, void *lcr, u8 type, u64 flag);
typedef i32 (*chunk_callback)(void *context, u8 *name, u16 length, u16 type, u64 flags, u16 charset, u32 size, u8 *data, u64 flag);

#pragma GCC visibility push(default)
i32 OCIEnvNlsCreate(void **env, u32 mode, void *context, void *allocate, void *reallocate, void *release, size_t extra, void **memory,
                    u16 charset, u16 national);
i32 OCIHandleAlloc(void *env, void **out, u32 type, size_t extra, void **memory);
i32 OCIHandleFree(void *target, u32 type);
i32 OCIAttrSet(void *target, u32 type, void *value, u32 size, u32 attribute, void *err);
i32 OCIServerAttach(void *server, void *err, const u8 *descriptor, i32 length, u32 mode);
i32 OCIServerDetach(void *server, void *err, u32 mode);
i32 OCISessionBegin(void *svc, void *err, void *session, u32 credentials, u32 mode);
i32 OCISessionEnd(void *svc, void *err, void *session, u32 mode);
i32 OCIErrorGet(void *err, u32 number, u8 *state, i32 *code, u8 *buffer, u32 size, u32 type);
i32 OCIBreak(void *target, void *err);
i32 OCIReset(void *target, void *err);
void OCIClientVersion(i32 *major, i32 *minor, i32 *update, i32 *patch, i32 *port);

i32 OCIDateTimeGetDate(void *env, void *err, const void *value, i16 *year, u8 *month, u8 *day);
i32 OCIDateTimeGetTime(void *env, void *err, const void *value, u8 *hour, u8 *minute, u8 *second, u32 *fraction);
i32 OCIDateTimeGetTimeZoneOffset(void *env, void *err, const void *value, i8 *hours, i8 *minutes);
i32 OCIDateTimeGetTimeZoneName(void *env, void *err, const void *value, u8 *buffer, u32 *size);
i32 OCIIntervalGetYearMonth(void *env, void *err, i32 *years, i32 *months, const void *value);
i32 OCIIntervalGetDaySecond(void *env, void *err, i32 *days, i32 *hours, i32 *minutes, i32 *seconds, i32 *fraction, const void *value);
i32 OCIRowidToChar(const void *value, u8 *buffer, u16 *size, void *err);

i32 OCIXStreamOutAttach(void *svc, void *err, const u8 *name, u16 name_size, const u8 *last, u16 last_size, u32 mode);
i32 OCIXStreamOutLCRReceive(void *svc, void *err, void **lcr, u8 *type, u64 *flag, u8 *fetched, u16 *fetched_size, u32 mode);
i32 OCIXStreamOutChunkReceive(void *svc, void *err, u8 **name, u16 *name_size, u16 *type, u64 *flags, u16 *charset, u32 *size, u8 **data,
                              u64 *flag, u32 mode);
i32 OCIXStreamOutLCRCallbackReceive(void *svc, void *err, lcr_callback on_lcr, chunk_callback on_chunk, void *context, u8 *fetched,
                                    u16 *fetched_size, u32 mode);
i32 OCIXStreamOutProcessedLWMSet(void *svc, void *err, const u8 *low, u16 size, u32 mode);
i32 OCIXStreamOutDetach(void *svc, void *err, u32 mode);

i32 OCILCRHeaderGet(void *svc, void *err, u8 **database, u16 *database_size, u8 **command, u16 *command_size, u8 **owner, u16 *owner_size,
                    u8 **object, u16 *object_size, u8 **tag, u16 *tag_size, u8 **xid, u16 *xid_size, void *time, u16 *old_count,
                    u16 *new_count, u8 **place, u16 *place_size, u64 *flags, void *lcr, u32 mode);
i32 OCILCRRowColumnInfoGet(void *svc, void *err, u16 which, u16 *count, u8 **names, u16 *name_sizes, u16 *types, void **values,
                           i16 *indicators, u16 *sizes, u8 *forms, u64 *flags, u16 *charsets, void *lcr, u16 room, u32 mode);
i32 OCILCRDDLInfoGet(void *svc, void *err, u8 **kind, u16 *kind_size, u8 **sql, u32 *sql_size, u8 **user, u16 *user_size, u8 **schema,
                     u16 *schema_size, u8 **owner, u16 *owner_size, u8 **table, u16 *table_size, u64 *flag, void *lcr, u32 mode);
i32 OCILCRAttributesGet(void *svc, void *err, u16 *count, u8 **names, u16 *name_sizes, u16 *types, void **values, i16 *indicators,
                        u16 *sizes, void *lcr, u16 room, u32 mode);
i32 OCILCRLobInfoGet(void *svc, void *err, u8 **name, u16 *name_size, u16 *type, u64 *flags, u32 *offset, u32 *size, void *lcr, u32 mode);
i32 OCILCRFree(void *svc, void *err, void *lcr, u32 mode);
i32 OCILCRSCNsFromPosition(void *svc, void *err, const u8 *place, u16 size, void *scn, void *commit_scn, u32 mode);
i32 OCILCRSCNToPosition(void *svc, void *err, u8 *place, u16 *size, const void *scn, u32 mode);
i32 OCILCRSCNToPosition2(void *svc, void *err, u8 *place, u16 *size, const void *scn, u8 version, u32 mode);
#pragma GCC visibility pop
