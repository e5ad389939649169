/* Once the library is stripped, only its symbol file knows the static functions. */
static int read_missing_body(int *body) { return *body; }
static void write_missing_sample(int *sample) { *sample = 1; }

int step_physics(int *body) { return read_missing_body(body) + 1; }
void mix_audio(int *sample) { write_missing_sample(sample); }
