// Uses every function of the header, rightly and wrongly, and frees all that it is given.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "whilom.h"

#define CHECK(test)                                                                       \
    do {                                                                                  \
        if (!(test)) {                                                                    \
            fprintf(stderr, "line %d: not %s\n%s\n", __LINE__, #test, whilom_error()); \
            exit(1);                                                                      \
        }                                                                                 \
    } while (0)
#define OK(call) CHECK((call) == WHILOM_OK)
#define FAILS(call, status, phrase) CHECK((call) == (status) && strstr(whilom_error(), phrase))
#define SAME(a, b) (strcmp(a, b) == 0)

static const char PROGRAM[] =
    "const REACH = 1;\n"
    "enum Mood { Calm, Wary }\n"
    "extern fn sees(guard: Guard, post: text, x: int): bool;\n"
    "existent Guard(id: int, post: text, mood: Mood = Calm, pay: float = 1.5, boss: Guard?);\n"
    "event Noise(x: int, words: text);\n"
    "event Alarm(guard: Guard);\n"
    "load Guard from \"nowhere.csv\";\n"
    "Alarm(g), set g.mood = Wary when Noise(x), Guard(g), sees(g, g.post, x * REACH);\n"
    "view Alert(g) when Guard(g, mood: Wary);\n"
    "pattern Again(g) { Alarm(g); then Alarm(g); }\n";

typedef struct {
    WhilomWorld *world;
    int calls;
    bool is_broken;
} Game;

static bool sees(void *context, const WhilomValue *arguments, size_t count, WhilomValue *result) {
    Game *game = context;
    game->calls++;
    CHECK(count == 3 && SAME(arguments[0].of, "Guard") && arguments[1].kind == WHILOM_TEXT);
    FAILS(whilom_step(game->world, 1), WHILOM_REQUEST, "busy");
    FAILS(whilom_close(game->world), WHILOM_REQUEST, "busy");
    *result = game->is_broken ? whilom_text("no map") : whilom_bool(arguments[0].integer * 10 == arguments[2].integer);
    return !game->is_broken;
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void start(Game *game) {
    write_file("watch.wh", PROGRAM);
    write_file("guards.csv", "id,post\n1,gate\n2,wall\n");
    WhilomOptions *options = whilom_options_new();
    FAILS(whilom_from_file("watch.wh", options, &game->world), WHILOM_DATA, "nowhere.csv");
    OK(whilom_options_seed(options, 7));
    OK(whilom_options_threads(options, 2));
    OK(whilom_options_set(options, "REACH", "10"));
    OK(whilom_options_load(options, "Guard", "guards.csv"));
    OK(whilom_options_function(options, "sees", sees, game));
    FAILS(whilom_options_function(options, "sees", NULL, game), WHILOM_REQUEST, "`function` is null");
    OK(whilom_from_file("watch.wh", options, &game->world));
    whilom_options_free(options);
}

static void make_noise(WhilomWorld *world) {
    WhilomParameter noise[] = {{"x", whilom_int(2)}, {"words", {.kind = WHILOM_TEXT, .text = "\"a\0b}--", .length = 5}}};
    OK(whilom_input(world, "Noise($x, $words)", noise, 2));
}

static void play(Game *game) {
    const char *types[] = {"Guard", "Alert", "Noise"};
    WhilomSubscription *subscription;
    WhilomChanges *changes;
    OK(whilom_subscribe(game->world, types, 3, &subscription));
    make_noise(game->world);
    OK(whilom_step(game->world, 2));
    OK(whilom_take(subscription, &changes));
    whilom_subscription_free(subscription);
    CHECK(game->calls == 2 && whilom_now(game->world) == 2 && changes->count == 5);
    const WhilomChange *each = changes->items;
    CHECK(each[1].kind == WHILOM_HOLD && each[1].columns == 5 && SAME(each[1].values[1].text, "wall"));
    CHECK(each[2].kind == WHILOM_UPDATE && SAME(each[2].names[2], "mood") && SAME(each[2].values[2].text, "Wary"));
    CHECK(each[3].kind == WHILOM_START && each[3].tick == 1 && SAME(each[3].type_name, "Alert"));
    CHECK(each[4].kind == WHILOM_OCCUR && each[4].values[1].length == 5 && !memcmp(each[4].values[1].text, "\"a\0b}", 6));
    whilom_changes_free(changes);

    char *warnings;
    game->is_broken = true;
    make_noise(game->world);
    FAILS(whilom_step(game->world, 1), WHILOM_RUN, "no map");
    OK(whilom_warnings(game->world, &warnings));
    CHECK(strstr(warnings, "withdrawn"));
    whilom_string_free(warnings);
    game->is_broken = false;
    make_noise(game->world);
    whilom_cancel(game->world);
    FAILS(whilom_step(game->world, 1), WHILOM_CANCELLED, "interrupted");
    OK(whilom_step(game->world, 1));
}

static void look_back(void) {
    WhilomOptions *options = whilom_options_new();
    WhilomWorld *world, *fork;
    WhilomAnswer *answer;
    char *json;
    OK(whilom_options_read_only(options, true));
    OK(whilom_open("watch.whdb", options, &world));
    whilom_options_free(options);
    FAILS(whilom_step(world, 1), WHILOM_REQUEST, "reading only");
    OK(whilom_sift(world, WHILOM_NOW, "Again", "wall", false, false, SIZE_MAX, &json));
    CHECK(strstr(json, "[{\"pattern\":\"Again\",\"tick\":3,\"bindings\":{\"g\":2}"));
    whilom_string_free(json);
    OK(whilom_sift(world, 2, "Again", NULL, false, false, SIZE_MAX, &json));
    CHECK(SAME(json, "[]") && whilom_last_loaded_tick(world) == 0 && whilom_last_loaded_tick(NULL) == -1);
    whilom_string_free(json);
    OK(whilom_why(world, WHILOM_NOW, "Alarm($who)", &(WhilomParameter){"who", whilom_int(2)}, 1, 1, &json));
    CHECK(strstr(json, "the host answered true"));
    whilom_string_free(json);

    OK(whilom_fork(world, 2, &fork));
    OK(whilom_close(world));
    OK(whilom_define(fork, "def Paid(g, least) when g.pay > least;"));
    WhilomParameter given[] = {{"who", whilom_int(2)}, {"least", whilom_float(0.5)}};
    given[0].value.of = "Guard";
    const char *query = "Guard($who, post, mood, pay, boss) during (_, till), g = $who, Paid(g, $least), yes = true";
    OK(whilom_query(fork, WHILOM_NOW, query, given, 2, &answer));
    OK(whilom_close(fork));
    const WhilomValue *row = answer->values;
    CHECK(answer->rows == 1 && answer->columns == 7 && SAME(answer->names[4], "till"));
    CHECK(SAME(row[0].text, "wall") && row[1].kind == WHILOM_VARIANT && row[2].real == 1.5 && row[3].kind == WHILOM_NONE);
    CHECK(row[4].kind == WHILOM_ESCHATON && row[5].integer == 2 && SAME(row[5].of, "Guard") && row[6].kind == WHILOM_BOOL);
    whilom_answer_free(answer);
}

static void misuse(void) {
    WhilomWorld *world;
    WhilomAnswer *answer;
    WhilomChanges *changes;
    WhilomSubscription *subscription;
    FAILS(whilom_from_text("event", NULL, &world), WHILOM_PROGRAM, "expected");
    CHECK(world == NULL && whilom_now(world) == -1);
    FAILS(whilom_from_text(NULL, NULL, &world), WHILOM_REQUEST, "`program` is null");
    FAILS(whilom_from_text("", NULL, NULL), WHILOM_REQUEST, "result is null");
    FAILS(whilom_open("watch.wh", NULL, &world), WHILOM_STORAGE, "watch.wh");
    FAILS(whilom_step(NULL, 1), WHILOM_REQUEST, "`world` is null");
    FAILS(whilom_take(NULL, &changes), WHILOM_REQUEST, "`subscription` is null");
    FAILS(whilom_options_seed(NULL, 1), WHILOM_REQUEST, "`options` is null");
    OK(whilom_from_text("", NULL, &world));
    WhilomParameter odd[] = {{"x", {.kind = 99}}, {"x", whilom_text("\xff")}, {NULL, whilom_text(NULL)}};
    FAILS(whilom_query(world, 0, "x = $x", odd, 1, &answer), WHILOM_REQUEST, "99 is not a kind");
    FAILS(whilom_query(world, 0, "x = $x", odd + 1, 1, &answer), WHILOM_REQUEST, "not UTF-8");
    FAILS(whilom_query(world, 0, "x = $x", odd + 2, 1, &answer), WHILOM_REQUEST, "`name` is null");
    FAILS(whilom_query(world, 0, "x = $x", NULL, 1, &answer), WHILOM_REQUEST, "`parameters` is null");
    FAILS(whilom_query(world, 5, "true", NULL, 0, &answer), WHILOM_REQUEST, "has not come");
    FAILS(whilom_subscribe(world, (const char *[]){"Nobody"}, 1, &subscription), WHILOM_REQUEST, "`Nobody`");
    FAILS(whilom_step(world, INT64_MAX), WHILOM_REQUEST, "too far");
    whilom_answer_free(answer);
    whilom_changes_free(changes);
    whilom_subscription_free(subscription);
    whilom_string_free(NULL);
    whilom_options_free(NULL);
    whilom_cancel(NULL);
    OK(whilom_close(NULL));
    OK(whilom_close(world));
}

int main(void) {
    Game game = {0};
    CHECK(SAME(whilom_error(), "") && strchr(whilom_version(), '.'));
    start(&game);
    play(&game);
    OK(whilom_save(game.world, "watch.whdb", false));
    OK(whilom_close(game.world));
    look_back();
    misuse();
    puts("done");
    return 0;
}
