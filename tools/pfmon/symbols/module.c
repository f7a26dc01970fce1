// SPDX-License-Identifier: MIT
#include "symbols/module.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/procfs.h"

/* The time of writing of a version that is gone already, which no file has. */
#define OVERWRITTEN UINT64_MAX
/* Enough that other code is not equal by chance.  It divides a page. */
#define COMPARED_BYTES 256
#define LARGEST_MAP (1L << 30)
/* In /proc/PID/stat, counted from the name. */
#define START_TIME_FIELD 20

static bool begins_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static char *clean_path(const char *path)
{
	const size_t length = strlen(path), ending = strlen(DELETED);

	if (!*path || !strcmp(path, "//anon") || begins_with(path, "/anon_hugepage") ||
	    begins_with(path, "/dev/zero"))
		return copy_string("[anonymous]");
	if (length > ending && !strcmp(path + length - ending, DELETED))
		return format_string("%.*s", (int)(length - ending), path);
	return copy_string(path);
}

static uint64_t ns_of(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/* Under the process's root, or under ours if it has gone. */
static bool stat_mapped(const struct origin *origin, const char *path, struct stat *status)
{
	char *const theirs = format_string("/proc/%d/root%s", origin->pid, path);
	const bool found = !stat(theirs, status) || !stat(path, status);

	free(theirs);
	return found && status->st_ino == origin->inode;
}

/* An inode can be rewritten or reused, even between a mapping and the reading of its record. */
static void identify_version(struct module *module, const struct origin *origin)
{
	struct timespec now;
	struct stat status;
	uint64_t age;

	module->inode = origin->inode;
	module->device = origin->device;
	if (!origin->inode || !origin->mapped_ns || !stat_mapped(origin, module->path, &status))
		return;
	module->device = status.st_dev;
	clock_gettime(CLOCK_REALTIME, &now);
	/* A time in the future, from a file server's clock, wraps to a great age. */
	age = ns_of(now) - ns_of(status.st_mtim);
	module->written_ns = age < monotonic_ns() - origin->mapped_ns ? OVERWRITTEN :
									ns_of(status.st_mtim);
}

static enum module_kind kind_of(const char *path)
{
	if (path[0] == '/')
		return OF_FILE;
	if (!strcmp(path, KERNEL_MODULE))
		return OF_KERNEL;
	return strcmp(path, "[vdso]") ? OF_MEMORY : OF_VDSO;
}

void module_init(struct module *module, const struct origin *origin)
{
	char *const path = clean_path(origin->path);

	*module = (struct module){
		.kind = kind_of(path), .path = path, .name = intern(path), .fd = -1, .root = ""
	};
	if (module->kind == OF_MEMORY)
		module->inode = origin->pid;
	if (module->kind == OF_VDSO)
		module->inode = origin->start > UINT32_MAX ? 64 : 32;
	if (module->kind != OF_FILE)
		return;
	module->id = origin->id;
	if (!module->id.size)
		identify_version(module, origin);
}

bool module_is_same(const struct module *a, const struct module *b)
{
	return a->name == b->name && a->inode == b->inode && a->device == b->device &&
	       a->written_ns == b->written_ns && build_id_equal(&a->id, &b->id);
}

static void drop_image(struct module *module)
{
	lines_close(module->lines);
	symbols_free(module->symbols);
	image_close(module->image);
	module->lines = NULL;
	module->symbols = NULL;
	module->image = NULL;
	module->image_tried = module->lines_tried = false;
}

void module_free(struct module *module)
{
	drop_image(module);
	if (module->fd >= 0)
		close(module->fd);
	free(module->map_path);
	free(module->path);
}

/* Some compilers write code through one mapping of a memfd, and run it through another. */
static bool may_be_generated(const struct module *module)
{
	return module->kind == OF_MEMORY || begins_with(module->path, "/memfd:");
}

bool module_may_be_a_copy(const struct module *module)
{
	return may_be_generated(module) || strstr(module->path, "/libhugetlbfs.tmp.");
}

static bool is_version(const struct module *module, int fd)
{
	struct build_id id;

	if (!module->id.size)
		return module->opened.st_ino == module->inode &&
		       (!module->written_ns || module->written_ns == ns_of(module->opened.st_mtim));
	id = build_id_of(fd);
	return build_id_equal(&id, &module->id);
}

/* Frees @path, which may be NULL. */
static bool try_file(struct module *module, char *path)
{
	const int fd = path ? open_regular(path) : -1;

	if (path && !module->failure)
		module->failure = fd < 0 ? errno : ESTALE;
	free(path);
	if (fd < 0)
		return false;
	if (!fstat(fd, &module->opened) && is_version(module, fd)) {
		module->fd = fd;
		return true;
	}
	close(fd);
	return false;
}

static bool try_root(struct module *module, const char *root)
{
	if (!root || !try_file(module, format_string("%s%s", root, module->path)))
		return false;
	module->root = root;
	return true;
}

/* The process may be in a container or gone, and an upgrade may have deleted its files. */
static void seek_file(struct module *module, const struct roots *roots, const char *given_root,
		      pid_t pid, uint64_t address)
{
	const char *const own_root = module->root;

	if (try_root(module, own_root) || try_root(module, *own_root ? "" : NULL) ||
	    try_root(module, given_root))
		return;
	/* Another image may well have another file with the same path and inode number. */
	for (size_t i = 0; module->id.size && i < roots->count; i++)
		if (try_root(module, roots->others[i].path))
			return;
	if (!try_file(module, format_string("/proc/%d/exe", pid)))
		try_file(module, procfs_mapped_file(pid, address));
}

/* The compiler names its list by the id that it sees, which is the last on this line. */
static pid_t innermost_id(pid_t pid)
{
	char *const status = procfs_read(pid, "status");
	char *line = status ? strstr(status, "\nNSpid:") : NULL;

	if (line) {
		*strchrnul(++line, '\n') = '\0';
		line = strrchr(line, '\t');
	}
	if (line)
		pid = (pid_t)strtol(line, NULL, 10);
	free(status);
	return pid;
}

/* By the clock that files have, and rather too early.  0 if the process has gone. */
static time_t start_of(pid_t pid)
{
	char *const line = procfs_read(pid, "stat");
	const char *field = line ? strrchr(line, ')') : NULL;
	struct timespec uptime;
	time_t start = 0;

	for (int i = 0; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	if (field)
		start = time(NULL) - uptime.tv_sec +
			strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK) - 2;
	free(line);
	return start;
}

/* @root is NULL if unknown.  The id that a container sees would then be another's in our /tmp. */
static void place_map(struct module *module, const char *root, pid_t pid)
{
	/* A child that has not mapped the code itself has it from its parent. */
	const pid_t maker = module->kind == OF_MEMORY ? (pid_t)module->inode : pid;

	module->map_root = root ? root : "";
	module->map_path = format_string("/tmp/perf-%d.map", root ? innermost_id(maker) : maker);
	module->map_owner = (uid_t)procfs_status(pid, "Uid");
	module->maker_began = start_of(maker);
}

void module_seek(struct module *module, struct roots *roots, const struct options *options,
		 pid_t pid, uint64_t address)
{
	const char *root;

	if (module->sought || !options->resolve ||
	    (module->kind != OF_FILE && module->kind != OF_MEMORY))
		return;
	module->sought = true;
	root = roots_find(roots, pid);
	module->root = root ? root : "";
	if (may_be_generated(module)) {
		place_map(module, root, pid);
		roots_keep(roots, module->map_root);
	}
	if (module->kind == OF_FILE)
		seek_file(module, roots, options->root, pid, address);
	roots_keep(roots, module->root);
}

bool module_matches_memory(const struct module *module, uint64_t offset, pid_t pid,
			   uint64_t address)
{
	const uint64_t back = address % COMPARED_BYTES;
	char *const path = format_string("/proc/%d/mem", pid);
	const int memory = open(path, O_RDONLY | O_CLOEXEC);
	char ours[COMPARED_BYTES], theirs[COMPARED_BYTES];
	const bool same =
		pread(module->fd, ours, sizeof(ours), (off_t)(offset - back)) == sizeof(ours) &&
		pread(memory, theirs, sizeof(theirs), (off_t)(address - back)) == sizeof(theirs) &&
		!memcmp(ours, theirs, sizeof(ours));

	if (memory >= 0)
		close(memory);
	free(path);
	return same;
}

static bool is_unchanged(const struct module *module)
{
	struct stat now;

	return !fstat(module->fd, &now) && now.st_size == module->opened.st_size &&
	       ns_of(now.st_mtim) == ns_of(module->opened.st_mtim);
}

struct image *module_image(struct module *module, const struct options *options)
{
	if (module->image_tried)
		return module->image;
	module->image_tried = true;
	/* Ours is the same as that of any 64-bit program. */
	if (module->kind == OF_VDSO && module->inode == 64)
		module->image = image_of_vdso();
	else if (module->kind == OF_FILE && is_unchanged(module))
		module->image = image_open(module->fd, module->root, module->path,
					   options->debug_dir);
	if (module->image)
		module->image->may_ask_servers = module->may_ask_servers;
	return module->image;
}

bool module_allow_servers(struct module *module)
{
	const char *const servers = getenv("DEBUGINFOD_URLS");

	module->may_ask_servers = servers && *servers;
	if (!module->may_ask_servers || !module->image)
		return false;
	module->image->may_ask_servers = true;
	if (!module->image->would_ask_servers || !is_unchanged(module))
		return false;
	/* libdwfl remembers that it found nothing. */
	drop_image(module);
	return true;
}

/* Only as a path, since opening a device can have effects.  No link leads out of the root. */
static int find_map(const struct module *module)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC | O_NOFOLLOW,
				      .resolve = RESOLVE_IN_ROOT };
	const int root = open(*module->map_root ? module->map_root : "/", O_PATH | O_CLOEXEC);
	int fd;

	if (root < 0)
		return -1;
	fd = (int)syscall(SYS_openat2, root, module->map_path, &how, sizeof(how));
	close(root);
	return fd;
}

/* Anyone can write to /tmp, and an earlier process with the same id may have. */
static void load_generated(struct module *module, time_t not_before)
{
	const int fd = find_map(module);
	struct stat status;
	char path[32];

	if (fd < 0) {
		module->failure = errno;
		return;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (fstat(fd, &status) || access(path, R_OK)) {
		module->failure = errno;
	} else if (!S_ISREG(status.st_mode) || status.st_mtime < not_before ||
		   status.st_mtime < module->maker_began ||
		   (status.st_uid && status.st_uid != geteuid() &&
		    status.st_uid != module->map_owner)) {
		module->failure = ESTALE;
	} else if (status.st_size > LARGEST_MAP) {
		module->failure = EFBIG;
	} else if (!module->symbols || status.st_size != module->map_size) {
		symbols_free(module->symbols);
		module->symbols = symbols_of_generated_code(path);
		module->map_size = status.st_size;
	}
	close(fd);
}

void module_load_symbols(struct module *module, const struct options *options, time_t not_before)
{
	if (module->kind == OF_KERNEL) {
		if (!module->symbols)
			module->symbols = symbols_of_kernel("/proc/kallsyms");
	} else if (!module_image(module, options) && module->map_path) {
		load_generated(module, not_before);
	} else if (module->kind == OF_FILE && !is_unchanged(module)) {
		module->spoiled = true;
	} else if (module->image && !module->symbols) {
		module->symbols = symbols_of_image(module->image);
	}
}

static char *excuse_generated(const struct module *module)
{
	const char *problem = "does not list all of it";

	if (module->failure == EFBIG)
		problem = "is larger than 1 GiB";
	else if (!module->symbols)
		problem = module->failure == ENOENT ?
				  "was not written; ask its compiler for one" :
			  module->failure == ESTALE ?
				  "is older than the run or the process, or another user's" :
				  "cannot be read";
	return format_string("%s is generated code, and its /tmp/perf-PID.map %s", module->name,
			     problem);
}

static char *excuse_missing(const struct module *module)
{
	const char *cause = strerror(module->failure);

	if (module->fd >= 0)
		cause = "it changed during the run";
	else if (module->failure == ESTALE)
		cause = "another version is there now";
	else if (module->failure == ENOENT)
		cause = "it is not there; if it ran under another root, give --root";
	return format_string("%s was deleted, replaced or unreadable, so its code has no names: %s",
			     module->name, cause);
}

static char *excuse_stripped(const struct module *module)
{
	const struct build_id id = build_id_of(module->fd);
	char hex[2 * BUILD_ID_MAX + 1];

	return format_string(
		"%s is stripped, and no debug file was found for it%s%s; install one, give --debug-dir, or set DEBUGINFOD_URLS",
		module->name, id.size ? " by its build id " : "", build_id_text(&id, hex));
}

char *module_excuse(const struct module *module)
{
	if (module->spoiled)
		return excuse_missing(module);
	if (module->map_path && !module->image)
		return excuse_generated(module);
	if (module->kind != OF_FILE)
		return NULL;
	if (!module->image)
		return format_string("%s is no ELF program or library, so its code has no names",
				     module->name);
	if (module->image->debug_fd < 0 && !image_has_section(module->image, ".symtab"))
		return excuse_stripped(module);
	return format_string("%s has code that its symbol table leaves out", module->name);
}
