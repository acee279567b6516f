/* What only the loader may do with the state file. */
#ifndef GOIPM_LOADER_STATE_H
#define GOIPM_LOADER_STATE_H

/* Unlinks the file. The sections stay mapped, and later ones are anonymous. */
void goipm_state_remove(void);

/* In a forked child: maps private zeros over the data of every section. Safe in an atfork handler. */
void goipm_state_forget(void);

/* Creates an empty state file, and clears away old ones beside it. path, of PATH_MAX bytes, receives its name.
   On failure it returns -1 with errno set, and path names the folder. */
int goipm_state_create(char *path);

#endif
