import { editFile, readFile, writeFile } from './file-tools.ts';
import { glob, grep, listFiles } from './search-tools.ts';
import { shell } from './shell-tool.ts';

export const readOnlyWorkspaceTools = { read_file: readFile, list_files: listFiles, glob, grep };

export const workspaceTools = {
  ...readOnlyWorkspaceTools,
  write_file: writeFile,
  edit_file: editFile,
  shell,
};
