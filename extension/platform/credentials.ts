const MASK = '[masked]';

// Only shapes that are credentials whatever stands around them: a guess would mangle code and hashes.
const TOKEN = new RegExp(
  '\\b(?:' +
    [
      'sk-(?:ant|proj|svcacct|admin|or)-[\\w-]{20,}|sk-[A-Za-z0-9]{32,}', // Anthropic, OpenAI, OpenRouter
      'gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\\w{40,}|glpat-[\\w-]{20,}',
      '(?:AKIA|ASIA)[A-Z0-9]{16}\\b', // AWS
      'AIza[\\w-]{35}|ya29\\.[\\w-]{30,}', // Google
      'xox[abeprs]-[\\w-]{10,}|xapp-\\d-[\\w-]{10,}', // Slack
      '[rs]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,}', // Stripe
      'npm_[A-Za-z0-9]{36}|pypi-AgE[\\w-]{50,}|hf_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{40,}',
      '(?<!-)eyJ[\\w-]{8,}\\.eyJ[\\w-]{8,}\\.[\\w-]{8,}', // JSON Web Token
    ].join('|') +
    ')',
  'g',
);
// Code may name the first line of a key, with no key after it.
const PRIVATE_KEY =
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----)(?=[^]{0,300}?[A-Za-z\d+/\\]{32})(?:[^-]|-(?!----)){0,16000}/g;
const AFTER_LABEL =
  /\b(authorization["']?: *["']?(?:bearer|basic|token) +|aws_secret_access_key["' ]*[=:]["' ]*)[\w.~+/=-]{16,}/gi;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,200}@/g;

export function maskCredentials(text: string): string {
  return text
    .replace(PRIVATE_KEY, `$1\n${MASK}\n`)
    .replace(TOKEN, MASK)
    .replace(AFTER_LABEL, `$1${MASK}`)
    .replace(URL_PASSWORD, `$1${MASK}@`);
}
