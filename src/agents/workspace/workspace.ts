export interface WorkspaceEntry {
  name: string;
  type: 'file' | 'folder' | 'link';
}

export interface FileQuery {
  /** The folder to look in. `grep` also takes a file. */
  path: string;
  /** Relative to `path`. One with no slash matches a file's name at any depth. */
  glob?: string;
  signal: AbortSignal;
}

export interface TextQuery extends FileQuery {
  /** A regular expression, in ripgrep's syntax. */
  pattern: string;
  ignoreCase: boolean;
  /** Give only the first match of each file. */
  firstOnly: boolean;
  limit: number;
}

export interface TextMatch {
  path: string;
  line: number;
  text: string;
}

export interface CommandResult {
  /** Standard output and standard error together. */
  output: string;
  /** Null if a signal ended the command. */
  exitCode: number | null;
  /** The files that it made, changed or removed, where the workspace can tell. */
  changed?: string[];
}

/** Where an agent's files are. Paths are relative to its root, with forward slashes; the root is `.`. */
export interface Workspace {
  /** Equal on two workers only if both see the same files. It is stored in history. */
  readonly id: string;
  /** Turns a path from a model into the one that the other methods are given. Throws if it leads outside. */
  resolve(path: string): Promise<string>;
  /** Undefined if there is no such file. */
  read(path: string): Promise<Uint8Array | undefined>;
  /** Replaces the file whole or not at all, and makes its folders. */
  write(path: string, data: Uint8Array): Promise<void>;
  list(path: string): Promise<WorkspaceEntry[]>;
  glob(query: FileQuery): Promise<string[]>;
  grep(query: TextQuery): Promise<TextMatch[]>;
  /** Runs a shell command in the root. On `signal` it ends the command and returns what there is. */
  exec(command: string, options: { signal: AbortSignal }): Promise<CommandResult>;
}
