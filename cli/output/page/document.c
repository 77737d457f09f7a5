#include "cli/output/page/document.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "cli/term/message.h"
#include "page_text.h"

static void need(bool has_memory)
{
    if (has_memory)
        return;
    message("out of memory");
    exit(EXIT_FAILURE);
}

void document_start(struct document *document)
{
    *document = (struct document){.data = json_object_new_object()};
    document->numbers = open_memstream(&document->bytes, &document->size);
    need(document->data && document->numbers);
}

struct json_object *document_list(struct document *document, size_t count)
{
    struct json_object *list = json_object_new_object();
    put_number(list, "at", (uint64_t)ftell(document->numbers));
    put_number(list, "count", count);
    return list;
}

/* Seven bits to a byte, the lowest first. The top bit says that more follow. */
void document_add_number(struct document *document, uint64_t number)
{
    for (; number >> 7; number >>= 7)
        putc_unlocked((int)(number & 0x7f) | 0x80, document->numbers);
    putc_unlocked((int)number, document->numbers);
}

/* Without a <, nothing in it can end the script element that holds it. */
static void write_json(FILE *out, struct json_object *value)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    need(text);
    for (const char *end;; text = end + 1) {
        end = strchrnul(text, '<');
        fwrite_unlocked(text, 1, (size_t)(end - text), out);
        if (!*end)
            break;
        fputs("\\u003c", out);
    }
}

static void write_base64(FILE *out, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < size ? bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

void document_write(struct document *document, FILE *out)
{
    enum { QUICK_LEVEL = 3 };
    need(!fflush(document->numbers) && !ferror(document->numbers));
    uLongf size = compressBound(document->size);
    unsigned char *packed = malloc(size);
    need(packed &&
         compress2(packed, &size, (Bytef *)document->bytes, document->size, QUICK_LEVEL) == Z_OK);
    fputs(page_markup, out);
    fputs("<script id=\"data\" type=\"application/json\">", out);
    write_json(out, document->data);
    fputs("</script>\n<script id=\"numbers\" type=\"text/plain\">", out);
    write_base64(out, packed, size);
    fputs("</script>\n", out);
    fputs(page_scripts, out);
    free(packed);
}

void document_free(struct document *document)
{
    json_object_put(document->data);
    fclose(document->numbers);
    free(document->bytes);
}
