#include "commands/help/completions.h"

static const char *const shells[] = {"bash", "zsh", "fish", NULL};
static const char own_options[] = "--help --version --man --completions";

typedef struct script {
    FILE *stream;
    const char *program;
    const command *of;
    void (*put)(const struct script *self, const option *each, const char *name);
} script;

static void put_spellings(void *visitor, const option *each, size_t offset) {
    (void)offset;
    const script *self = visitor;
    if (each->help)
        self->put(self, each, each->name);
    if (each->help && each->synonym)
        self->put(self, each, each->synonym);
}

static void put_options(script self, void (*put)(const script *, const option *, const char *)) {
    self.put = put;
    visit_options(self.of->options, 0, put_spellings, &self);
    put(&self, &(option){.help = "list the options, with examples"}, "--help");
}

static bool has_words(const option *each) {
    return each->choices || each->words;
}

static bool takes_file(const option *each) {
    return strstr(each->value, "FILE") || strstr(each->value, "OUT") ||
           strstr(each->value, "SAVED");
}

/* With a space between each two. */
static void put_words(FILE *stream, const option *each) {
    for (int i = 0; each->choices && each->choices[i]; i++)
        fprintf(stream, "%s%s", i > 0 ? " " : "", each->choices[i]);
    for (const char *at = each->choices ? NULL : each->words; at && *at; at++) {
        at += strncmp(at, " or ", 4) == 0 ? 3 : 0;
        if (*at != ',')
            putc(*at, stream);
    }
}

/* On one line, for use between single quotes. A backslash goes before each of `special`. */
static void put_description(FILE *stream, const char *text, const char *special) {
    for (; *text; text++) {
        fputs(strchr(special, *text) ? "\\" : "", stream);
        fputs(*text == '\'' ? "'\\''" : *text == '\n' ? " " : (char[]){*text, 0}, stream);
    }
}

static void put_bash_name(const script *self, const option *each, const char *name) {
    (void)each;
    fprintf(self->stream, " %s", name);
}

static void put_bash_value(const script *self, const option *each, const char *name) {
    if (!each->value || (takes_file(each) && !has_words(each)))
        return;
    fprintf(self->stream, "        '%s %s') words='", self->of->name, name);
    put_words(self->stream, each);
    fputs("' ;;\n", self->stream);
}

/* bash splits --name=value into three words. Where nothing is offered, it completes files. */
static void write_bash(script self, const command *const *commands) {
    FILE *stream = self.stream;
    fprintf(stream,
            "_%s() {\n"
            "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words\n"
            "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
            "    [[ $word == = ]] && word=\n"
            "    COMPREPLY=()\n"
            "    if ((COMP_CWORD == 1)); then\n"
            "        words='",
            self.program);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "%s ", commands[i]->name);
    fprintf(stream,
            "%s'\n    else\n        case \"${COMP_WORDS[1]} $before\" in\n"
            "        '--completions --completions') words='bash zsh fish' ;;\n",
            own_options);
    for (size_t i = 0; (self.of = commands[i]); i++)
        put_options(self, put_bash_value);
    fputs("        *)\n            case \"${COMP_WORDS[1]} $word\" in\n", stream);
    for (size_t i = 0; (self.of = commands[i]); i++) {
        fprintf(stream, "            '%s -'*) words='", self.of->name);
        put_options(self, put_bash_name);
        fputs("' ;;\n", stream);
    }
    fprintf(stream,
            "            *) return ;;\n            esac ;;\n        esac\n    fi\n"
            "    compopt +o default 2>/dev/null\n"
            "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
            "}\ncomplete -o default -F _%s %s\n",
            self.program, self.program);
}

static void put_zsh_option(const script *self, const option *each, const char *name) {
    FILE *stream = self->stream;
    const bool repeats = each->parse == parse_list || each->parse == parse_for_column;
    fprintf(stream, "            '%s%s%s[", repeats ? "*" : "", name,
            each->value && name[1] == '-' ? "=" : "");
    put_description(stream, each->help, "[]:\\");
    putc(']', stream);
    if (each->value) {
        putc(':', stream);
        put_description(stream, each->value, ":\\");
        fputs(has_words(each) ? ":(" : takes_file(each) ? ":_files" : ": ", stream);
        put_words(stream, each);
        fputs(has_words(each) ? ")" : "", stream);
    }
    fputs("' \\\n", stream);
}

/* It works both as a file on $fpath and when it is sourced. */
static void write_zsh(script self, const command *const *commands) {
    FILE *stream = self.stream;
    fprintf(stream,
            "#compdef %s\n\n_%s() {\n    if ((CURRENT == 2)); then\n        local -a commands=(\n",
            self.program, self.program);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(stream, "            '%s:", commands[i]->name);
        put_description(stream, commands[i]->summary, "");
        fputs("'\n", stream);
    }
    fprintf(stream,
            "        )\n        [[ $PREFIX == -* ]] && commands=(%s)\n"
            "        _describe command commands\n        return\n    fi\n"
            "    shift words\n    ((CURRENT--))\n    case $words[1] in\n"
            "    --completions) compadd bash zsh fish ;;\n",
            own_options);
    for (size_t i = 0; (self.of = commands[i]); i++) {
        fprintf(stream, "    %s)\n        _arguments -S \\\n", self.of->name);
        put_options(self, put_zsh_option);
        fputs("            '*:file:_files' ;;\n", stream);
    }
    fprintf(stream,
            "    esac\n}\n\nif [[ $funcstack[1] == _%s ]]; then\n    _%s \"$@\"\nelse\n"
            "    compdef _%s %s\nfi\n",
            self.program, self.program, self.program, self.program);
}

static void put_fish_option(const script *self, const option *each, const char *name) {
    FILE *stream = self->stream;
    const bool is_long = name[1] == '-';
    fprintf(stream, "complete -c %s -n '__%s_runs %s' -%c %s", self->program, self->program,
            self->of->name, is_long ? 'l' : 's', name + 1 + is_long);
    fputs(!each->value ? "" : takes_file(each) ? " -r" : " -x", stream);
    fputs(has_words(each) ? " -a '" : "", stream);
    put_words(stream, each);
    fputs(has_words(each) ? "' -d '" : " -d '", stream);
    put_description(stream, each->help, "\\");
    fputs("'\n", stream);
}

static void write_fish(script self, const command *const *commands) {
    FILE *stream = self.stream;
    const char *program = self.program;
    fprintf(stream,
            "function __%s_runs\n    set -l words (commandline -opc)\n"
            "    test \"$words[2]\" = \"$argv\"\nend\n"
            "complete -c %s -n __%s_runs -l help -l version -l man\n"
            "complete -c %s -n __%s_runs -l completions\n"
            "complete -c %s -n '__%s_runs --completions' -f -a 'bash zsh fish'\n",
            program, program, program, program, program, program, program);
    for (size_t i = 0; (self.of = commands[i]); i++) {
        fprintf(stream, "complete -c %s -n __%s_runs -f -a %s -d '", program, program,
                self.of->name);
        put_description(stream, self.of->summary, "\\");
        fputs("'\n", stream);
        put_options(self, put_fish_option);
    }
}

void write_completions(FILE *stream, const char *shell, const char *program,
                       const command *const *commands) {
    void (*const writers[])(script, const command *const *) = {write_bash, write_zsh, write_fish};
    writers[choice_option("--completions", shell, shells)]((script){stream, .program = program},
                                                           commands);
}
