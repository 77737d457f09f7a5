/* The full-screen side of `cprof top`: where things go, and what keys do. */
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/cmd/top_screen.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/screen/grid.h"

enum { ESCAPE = 27, ESCAPE_WAIT_MS = 50, TITLE_COLOUR = 1, MOST_WAIT_MS = 60000 };

static const struct {
    const char *name;
    unsigned by;
} groupings[] = {{"function", 0},       {"thread", BY_THREAD},   {"file", BY_FILE},
                 {"site", BY_SITE},     {"lock", BY_LOCK},       {"error", BY_ERROR},
                 {"parent", BY_PARENT}, {"process", BY_PROCESS}, {"library", BY_LIBRARY}};
enum { GROUPINGS = sizeof groupings / sizeof *groupings };

struct console {
    struct watch *watch;
    char filter[256];
    bool typing, paused, threads_only, unreadable, done;
    size_t first, count, page; /* the rows that scroll */
};

static void put_line(int y, const char *bytes, size_t size, attr_t style)
{
    move(y, 0);
    attrset(style);
    mbstate_t state = {0};
    int x = 0;
    for (const char *end = bytes + size; bytes < end;) {
        wchar_t letter;
        size_t used = mbrtowc(&letter, bytes, (size_t)(end - bytes), &state);
        if (!used || used > (size_t)(end - bytes)) {
            state = (mbstate_t){0};
            used = 1;
            letter = '?';
        }
        bytes += used;
        letter = wcwidth(letter) < 0 ? '?' : letter;
        if ((x += wcwidth(letter)) > COLS)
            return;
        addnwstr(&letter, 1);
    }
    for (; style & A_REVERSE && x < COLS; x++)
        addch(' ');
}

/* Empties the text onto the screen from line `y`, and returns the line after it. */
static int put_lines(int y, struct text *text, attr_t first_style)
{
    attr_t style = first_style;
    for (const char *line = text->bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (y < LINES - 1)
            put_line(y++, line, (size_t)(end - line), style);
        style = A_NORMAL;
    }
    text->bytes[text->size = 0] = '\0';
    return y;
}

static size_t grouping_of(const struct watch *watch)
{
    size_t i = 0;
    while (i < GROUPINGS && groupings[i].by != watch->request.report.by)
        i++;
    return i;
}

static void put_keys(const struct console *console)
{
    size_t grouping = grouping_of(console->watch);
    TEXT_LOCAL(line, 2048);
    if (!console->typing)
        text_format(&line, "%sq quit  p pause  s sort  g by %s  t threads  a %s  ",
                    console->unreadable ? "PROFILE GONE  "
                    : console->paused   ? "PAUSED  "
                                        : "",
                    grouping < GROUPINGS ? groupings[grouping].name : "several",
                    console->watch->wants_whole_run ? "interval" : "all");
    text_add(&line, console->typing || *console->filter ? "/ filter: " : "/ filter");
    text_escaped(&line, console->filter, strlen(console->filter));
    text_add(&line, console->typing ? "_   Enter keeps it, Esc clears it" : "");
    put_line(LINES - 1, line.bytes, line.size, A_REVERSE);
}

static size_t lines_left(int y)
{
    return LINES - y > 2 ? (size_t)(LINES - y - 2) : 0;
}

static void draw(struct console *console)
{
    grid_set_screen_width((size_t)COLS);
    static char bytes[1 << 20];
    struct text text = {.bytes = bytes, .capacity = sizeof bytes};
    const struct top_view *view = &console->watch->view;
    attr_t title = A_REVERSE | COLOR_PAIR(TITLE_COLOUR);
    erase();
    top_print_summary(view, &text);
    int y = put_lines(0, &text, A_BOLD);
    if (!console->threads_only) {
        size_t room = lines_left(y) / 3, threads = top_print_threads(view, 0, room, &text);
        if (threads > room)
            text_format(&text, "(%zu more; t shows them)\n", threads - room);
        y = put_lines(y, &text, title) + 1;
    }
    console->page = lines_left(y);
    console->count = (console->threads_only ? top_print_threads : top_print_rows)(
        view, console->first, console->page, &text);
    put_lines(y, &text, title);
    put_keys(console);
    refresh();
}

/* An error would be written over the screen, so it is wiped. */
static void read_again(struct console *console)
{
    if ((console->unreadable = !watch_read(console->watch)))
        clearok(curscr, true);
}

static void type_filter(struct console *console, int key)
{
    size_t size = strlen(console->filter);
    if (key == KEY_BACKSPACE || key == '\b' || key == 127) {
        while (size && (console->filter[--size] & 0xc0) == 0x80)
            continue;
    } else if (key == ESCAPE) {
        size = 0;
    } else if (key >= ' ' && key <= 0xff && size + 1 < sizeof console->filter) {
        console->filter[size++] = (char)key;
    }
    console->filter[size] = '\0';
    console->typing = key != ESCAPE && key != '\n' && key != KEY_ENTER;
    top_arrange(&console->watch->view);
}

static void step_sort(struct top_view *view, bool backwards)
{
    const enum column_id *ids = kind_of(view->report)->watched;
    size_t at = 0, count = 1;
    for (; ids[count] != COLUMN_IDS; count++)
        at = ids[count] == view->sort ? count : at;
    view->sort = ids[(at + (backwards ? count - 1 : 1)) % count];
    top_arrange(view);
}

static void step_grouping(struct console *console, bool backwards)
{
    size_t at = grouping_of(console->watch);
    at = at == GROUPINGS ? 0 : (at + (backwards ? GROUPINGS - 1 : 1)) % GROUPINGS;
    console->watch->request.report.by = groupings[at].by;
    read_again(console);
}

/* Returns whether the key was one that scrolls. */
static bool scroll_rows(struct console *console, int key)
{
    size_t last = console->count > console->page ? console->count - console->page : 0;
    size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : console->page;
    if (key == KEY_UP || key == KEY_PPAGE)
        console->first -= step < console->first ? step : console->first;
    else if (key == KEY_DOWN || key == KEY_NPAGE)
        console->first = console->first + step < last ? console->first + step : last;
    else
        return false;
    return true;
}

static void obey(struct console *console, int key)
{
    if (key == 'p' || key == ' ') {
        console->paused = !console->paused;
        return;
    }
    if (key == 'q' || key == 'Q') {
        console->done = true;
    } else if (key == '/') {
        console->typing = true;
    } else if (key == ESCAPE) {
        *console->filter = '\0';
        top_arrange(&console->watch->view);
    } else if (key == 't') {
        console->threads_only = !console->threads_only;
    } else if (key == 's' || key == 'S' || key == KEY_RIGHT || key == KEY_LEFT) {
        step_sort(&console->watch->view, key == 'S' || key == KEY_LEFT);
    } else if (key == 'g' || key == 'G') {
        step_grouping(console, key == 'G');
    } else if (key == 'a') {
        console->watch->wants_whole_run = !console->watch->wants_whole_run;
        read_again(console);
    }
    console->first = 0;
}

static bool terminal_is_gone(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) > 0;
}

static void take_turn(struct console *console)
{
    const struct watch *watch = console->watch;
    bool follows =
        !console->paused && !console->unreadable && watch->view.report->life == LIFE_RUNNING;
    uint64_t now_ns = watch_now_ns();
    if (follows && now_ns >= watch->due_ns)
        read_again(console);
    draw(console);
    now_ns = watch_now_ns();
    uint64_t wait_ms = watch->due_ns > now_ns ? (watch->due_ns - now_ns) / 1000000 + 1 : 0;
    timeout(follows && wait_ms < MOST_WAIT_MS ? (int)wait_ms : MOST_WAIT_MS);
    int key = getch();
    if (key == ERR)
        console->done = terminal_is_gone();
    else if (console->typing)
        type_filter(console, key);
    else if (!scroll_rows(console, key))
        obey(console, key);
}

int top_screen_run(struct watch *watch)
{
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen) {
        message("the terminal type '%s' is not known here; set TERM, or use --batch",
                getenv("TERM") ?: "");
        return EXIT_FAILURE;
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_WAIT_MS);
    if (colour_wanted(STDOUT_FILENO) && start_color() == OK && use_default_colors() == OK)
        init_pair(TITLE_COLOUR, COLOR_CYAN, -1);

    struct console console = {.watch = watch};
    watch->view.filter = console.filter;
    while (!console.done)
        take_turn(&console);
    watch->view.filter = "";
    endwin();
    delscreen(screen);
    return EXIT_SUCCESS;
}
