import { spawnSync, type ChildProcess } from 'node:child_process';

const WINDOWS = process.platform === 'win32';
const GRACE = 1_000;

/** An allow-list, since no list of secrets' names is complete. */
const INHERITED = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_[A-Z]+',
    'JAVA_HOME|GOPATH|GOROOT|CARGO_HOME|RUSTUP_HOME|VIRTUAL_ENV|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|SSL_CERT_DIR',
    'APPDATA|LOCALAPPDATA|COMSPEC|PATHEXT|PROGRAMFILES|SYSTEMDRIVE|SYSTEMROOT|TEMP|TMP|USERNAME|USERPROFILE',
  ].join('|')})$`,
  'i',
);

/** Spawn options that hide the worker's keys and let `endGroup` reach every descendant. */
export function isolated(env: Record<string, string> = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  return { env: { ...Object.fromEntries(inherited), ...env }, detached: !WINDOWS, windowsHide: true };
}

const groups = new Set<number>();
const killAll = () => groups.forEach((pid) => signalGroup(pid, 'SIGKILL'));

/** A group of its own does not end with ours, so it is killed if we exit before `endGroup` has run. */
export function endOnExit({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  if (groups.size === 0) process.on('exit', killAll);
  groups.add(pid);
}

/** Asks a process and its descendants to end, and kills what is left once it has, or after a second. */
export async function endGroup(child: ChildProcess): Promise<void> {
  if (child.pid === undefined) return;
  if (child.exitCode === null && child.signalCode === null) {
    const exited = new Promise((resolve) => child.once('exit', resolve));
    const timer = setTimeout(signalGroup, GRACE, child.pid, 'SIGKILL');
    signalGroup(child.pid, 'SIGTERM');
    await exited;
    clearTimeout(timer);
  }
  if (!WINDOWS) signalGroup(child.pid, 'SIGKILL');
  groups.delete(child.pid);
  if (groups.size === 0) process.off('exit', killAll);
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (WINDOWS) spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, signal);
  } catch {
    // The group is already gone.
  }
}
