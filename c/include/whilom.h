// Whilom's C interface. Generated from c/src by cbindgen: do not edit.
//
// - A function that can fail returns a status, and whilom_error() then has the report. Its results are null.
// - Strings are UTF-8. Those that are passed in are copied, and need only last for the call.
// - What a function gives through a pointer to a pointer is yours, until you pass it to its own `free` or `close`.
//   Those take null too. Any other pointer must be null or valid, and null is an error unless it is said to be allowed.
// - A world may move between threads. A call that finds it busy is refused, and only whilom_cancel() never is.
// - A `bool` is one byte. Later releases may add functions and constants, and change none of these, nor any struct.

#ifndef WHILOM_H
#define WHILOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Stands for a world's last tick.
#define WHILOM_NOW -1

// The settings of a world. One may serve for several, and need not outlast them.
typedef struct WhilomOptions WhilomOptions;

// Gathers changes until they are taken. It may be used on any thread, while its world steps and after it is closed.
typedef struct WhilomSubscription WhilomSubscription;

// A program and its history.
typedef struct WhilomWorld WhilomWorld;

// How a call ended: one of the constants from `WHILOM_OK` to `WHILOM_PANIC`.
typedef int32_t WhilomStatus;

// What happened to a row: one of the constants from `WHILOM_HOLD` to `WHILOM_SLEEP`.
typedef int32_t WhilomChangeKind;

// Which fields of a value count: one of the constants from `WHILOM_NONE` to `WHILOM_ESCHATON`.
typedef int32_t WhilomKind;

// A value of the language.
typedef struct WhilomValue {
  WhilomKind kind;
  int64_t integer;
  double real;
  // Those that Whilom gives also have a zero after their last byte.
  const char *text;
  // In bytes.
  size_t length;
  // Null, or the existent's type if the int or text is the id of a reference.
  const char *of;
} WhilomValue;

// A row, and what happened to it.
typedef struct WhilomChange {
  int64_t tick;
  const char *type_name;
  WhilomChangeKind kind;
  size_t columns;
  // One for each column.
  const char *const *names;
  // One for each column.
  const struct WhilomValue *values;
} WhilomChange;

// Changes in the order of their ticks. They and their strings last until they are freed.
typedef struct WhilomChanges {
  size_t count;
  const struct WhilomChange *items;
} WhilomChanges;

// Answers an `extern fn`, on the thread that steps the world. It sets `*result` and returns true, or fails the tick by
// returning false, with a text in `*result` if it has a message. That text is copied after it returns, so it must not
// be on its stack. It must not throw or jump out.
typedef bool (*WhilomFunction)(void *context,
                               const struct WhilomValue *arguments,
                               size_t count,
                               struct WhilomValue *result);

// The value of a `$name` in a query or input.
typedef struct WhilomParameter {
  const char *name;
  struct WhilomValue value;
} WhilomParameter;

// The rows of a query. It and its strings last until it is freed, whatever becomes of the world.
typedef struct WhilomAnswer {
  size_t rows;
  size_t columns;
  // One for each column.
  const char *const *names;
  // Row by row: `values[row * columns + column]`.
  const struct WhilomValue *values;
} WhilomAnswer;

// It succeeded.
#define WHILOM_OK 0

// A program, query or input is wrong as written.
#define WHILOM_PROGRAM 1

// A data file cannot be read.
#define WHILOM_DATA 2

// A tick or query failed as it ran. The world stays as of the last tick that finished.
#define WHILOM_RUN 3

// A world's file cannot be read or written.
#define WHILOM_STORAGE 4

// The call asks for something that cannot be, or has a null pointer or a string that is not UTF-8.
#define WHILOM_REQUEST 5

// whilom_cancel() stopped it.
#define WHILOM_CANCELLED 6

// A bug in Whilom. The world can only be closed, and its file holds whole ticks.
#define WHILOM_PANIC 7

// It existed when the subscription began.
#define WHILOM_HOLD 0

// An event occurred, or a pattern matched.
#define WHILOM_OCCUR 1

// It began to exist.
#define WHILOM_START 2

// An existent's features or an affinity's value were set. The row has the new ones.
#define WHILOM_UPDATE 3

// It ceased to exist.
#define WHILOM_END 4

// Its `for` ran out. It also ends, unless it was renewed.
#define WHILOM_EXPIRE 5

// The view or pattern met an error, and lacks rows while that lasts. The only column is `message`.
#define WHILOM_FAULT 6

// The child of a domain woke. Of such a type a subscription has only those that are awake.
#define WHILOM_WAKE 7

// The child of a domain went to sleep.
#define WHILOM_SLEEP 8

// `none`. A value of all zeros is this.
#define WHILOM_NONE 0

// An int, tick or duration, in `integer`.
#define WHILOM_INT 1

// A float, in `real`.
#define WHILOM_FLOAT 2

// 0 or 1, in `integer`.
#define WHILOM_BOOL 3

// A text, in `text` and `length`.
#define WHILOM_TEXT 4

// A variant's name, in `text` and `length`.
#define WHILOM_VARIANT 5

// `eschaton`. Whilom gives it with the greatest `integer`.
#define WHILOM_ESCHATON 6

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The report of this thread's last call that failed. It is never null, and lasts until another fails on this thread.
const char *whilom_error(void);

// The library's version, such as "0.1.0".
const char *whilom_version(void);

// Follows some types, views and patterns as one stream: first the rows that they have now, and then their changes.
WhilomStatus whilom_subscribe(struct WhilomWorld *world,
                              const char *const *types,
                              size_t count,
                              struct WhilomSubscription **subscription);

// The changes since the last call, in whole ticks. It does not wait for any.
WhilomStatus whilom_take(const struct WhilomSubscription *subscription, struct WhilomChanges **changes);

// Frees changes.
void whilom_changes_free(struct WhilomChanges *changes);

// Ends a subscription and frees it.
void whilom_subscription_free(struct WhilomSubscription *subscription);

// The default settings.
struct WhilomOptions *whilom_options_new(void);

// Frees settings.
void whilom_options_free(struct WhilomOptions *options);

// The seed of every draw. It is 0 unless it is given.
WhilomStatus whilom_options_seed(struct WhilomOptions *options, uint64_t seed);

// How many threads rules run on: all cores unless it is given. It never changes a result.
WhilomStatus whilom_options_threads(struct WhilomOptions *options, size_t threads);

// Overrides a constant with an expression of its type. A text needs no quotes.
WhilomStatus whilom_options_set(struct WhilomOptions *options, const char *name, const char *value);

// Swaps the file of a type's `load`, or adds one. For a saved world it appends rows that are later than now.
WhilomStatus whilom_options_load(struct WhilomOptions *options, const char *type_name, const char *path);

// Whether a saved world refuses every change.
WhilomStatus whilom_options_read_only(struct WhilomOptions *options, bool read_only);

// Supplies an `extern fn`. `context` may be null, and must last as long as the worlds that use it and their forks.
WhilomStatus whilom_options_function(struct WhilomOptions *options,
                                     const char *name,
                                     WhilomFunction function,
                                     void *context);

// Answers a query as of a tick, or `WHILOM_NOW`. `parameters` may be null if `count` is 0.
WhilomStatus whilom_query(struct WhilomWorld *world,
                          int64_t tick,
                          const char *text,
                          const struct WhilomParameter *parameters,
                          size_t count,
                          struct WhilomAnswer **answer);

// Frees an answer.
void whilom_answer_free(struct WhilomAnswer *answer);

// A pattern's first or best stories as of a tick, or `WHILOM_NOW`, as a JSON array of what `whilom sift --format json`
// prints. `partial` lists those that are still open, and `about`, unless it is null, those in which someone of that
// name or id takes part. A `limit` of `SIZE_MAX` lists all.
WhilomStatus whilom_sift(struct WhilomWorld *world,
                         int64_t tick,
                         const char *pattern,
                         const char *about,
                         bool rank,
                         bool partial,
                         size_t limit,
                         char **json);

// Explains a fact as of a tick, or `WHILOM_NOW`, so many facts deep, as `whilom why --format json` does.
WhilomStatus whilom_why(struct WhilomWorld *world,
                        int64_t tick,
                        const char *fact,
                        const struct WhilomParameter *parameters,
                        size_t count,
                        size_t depth,
                        char **json);

// The warnings since the last call of this, as one string, which is empty if there are none.
WhilomStatus whilom_warnings(struct WhilomWorld *world, char **report);

// Frees a string that whilom_sift(), whilom_why() or whilom_warnings() gave.
void whilom_string_free(char *string);

// An int, which also serves as a float or as the id of a reference.
struct WhilomValue whilom_int(int64_t integer);

// A float.
struct WhilomValue whilom_float(double real);

// A bool.
struct WhilomValue whilom_bool(bool truth);

// A text that points into `text`, or `none` for null. It also serves as a variant or as the id of a reference.
struct WhilomValue whilom_text(const char *text);

// Compiles a program's text, reads its data and runs tick 0. `options` may be null.
WhilomStatus whilom_from_text(const char *program, const struct WhilomOptions *options, struct WhilomWorld **world);

// The same for a program's file.
WhilomStatus whilom_from_file(const char *path, const struct WhilomOptions *options, struct WhilomWorld **world);

// Opens a saved world, which goes on in its file. `options` may be null.
WhilomStatus whilom_open(const char *path, const struct WhilomOptions *options, struct WhilomWorld **world);

// A new world with the same history through a tick, or `WHILOM_NOW`, and the same functions. It has no file yet.
WhilomStatus whilom_fork(struct WhilomWorld *world, int64_t tick, struct WhilomWorld **fork);

// Moves a world that has no file into one. From then on each change is on the disk when its call returns.
WhilomStatus whilom_save(struct WhilomWorld *world, const char *path, bool replace);

// Closes a world and frees it, even if its last snapshot cannot be written. Only a busy world is left open.
WhilomStatus whilom_close(struct WhilomWorld *world);

// The last tick that has finished, or -1 if the world is null or busy.
int64_t whilom_now(struct WhilomWorld *world);

// The last tick in which a loaded row occurs, starts or ends, or -1 if there is none or the world is null or busy.
int64_t whilom_last_loaded_tick(struct WhilomWorld *world);

// Runs this many more ticks.
WhilomStatus whilom_step(struct WhilomWorld *world, int64_t ticks);

// Gives an input, `HEADS [when BODY]`, which takes effect in the next tick. `parameters` may be null if `count` is 0.
WhilomStatus whilom_input(struct WhilomWorld *world,
                          const char *text,
                          const struct WhilomParameter *parameters,
                          size_t count);

// Adds statements to the program. A view or pattern covers the whole history.
WhilomStatus whilom_define(struct WhilomWorld *world, const char *statements);

// From any thread, makes the call that is running, or else the next, fail with `WHILOM_CANCELLED`.
void whilom_cancel(struct WhilomWorld *world);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WHILOM_H */
