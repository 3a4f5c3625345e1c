import { dirname } from 'node:path';
import { manageSkills, type InstalledSkill } from '../agents/skills';
import { plainText, plural } from '../platform/plainText';
import { ownRuntime, skillsFolder } from '../platform/runtime';
import { cannotWrite } from '../protocol/errors';
import { velaCommand, type Command } from './command';

const WORDS = {
  installed: 'installed',
  missing: 'not installed',
  outdated: 'out of date',
  edited: 'edited since, and left alone',
  foreign: "not Vela's, and left alone",
};

function summaryOf(skills: InstalledSkill[]): string {
  const folders = [...new Set(skills.map(({ path }) => dirname(path)))];
  const lineFor = (folder: string): string => {
    const parts = Object.entries(WORDS).flatMap(([state, words]) => {
      const names = skills
        .filter((each) => dirname(each.path) === folder && each.state === state)
        .map(({ name }) => name);
      const isNamed = state === 'edited' || state === 'foreign';
      return names.length === 0 ? [] : `${isNamed ? names.join(', ') : plural(names.length, 'skill')} ${words}`;
    });
    return plainText(`${folder}: ${parts.join('; ')}.`);
  };
  return folders.map(lineFor).join('\n');
}

const skillsCommand = (action: 'status' | 'install' | 'remove', summary: string): Command =>
  velaCommand({
    name: `vela skills ${action}`,
    summary,
    parameters: {},
    examples: [`vela skills ${action}`],
    async run(_input, { request }) {
      const skills = await manageSkills(action, skillsFolder(ownRuntime()), request.env).catch((error: unknown) =>
        Promise.reject(cannotWrite('the skills', error)),
      );
      return { skills, summary: summaryOf(skills) };
    },
    text: (result) => result.summary,
  });

export const skillCommands = [
  skillsCommand(
    'install',
    "Copy the skills into your agents' own folders, or bring them up to date. Most hosted agents have them without this.",
  ),
  skillsCommand('status', 'Show which skills are installed, and where.'),
  skillsCommand('remove', 'Remove the skills that were installed. A file that you wrote or edited stays.'),
];
