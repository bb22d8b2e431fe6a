# Builds ./replay. It needs a C compiler, EGL, and the headers of EGL and OpenGL.

SOURCES = $(wildcard $(addsuffix .c,main objects calls-* runtime/*))
# The calls are straight-line code, so an optimiser would only slow the build.
CFLAGS ?= -g1
# Each command is a pointer that has the command's name, which must stay hidden from the driver's libraries.
FLAGS = -std=gnu11 -Wall -Wextra -fvisibility=hidden

replay: $(SOURCES:.c=.o)
	$(CC) $(LDFLAGS) -o $@ $^ -lEGL -lm

%.o: %.c opengl.h runtime/runtime.h runtime/internal.h
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -f replay $(SOURCES:.c=.o)
