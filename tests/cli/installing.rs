//! What an installed `breakme` offers a shell: help, completions, colours and pipes.
