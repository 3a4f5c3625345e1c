import MarkdownIt from 'markdown-it';

// Agents' text is never HTML, and an image would be a request to wherever they like: it stays a link.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable('image');
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (url) => /^https?:\/\//i.test(url);

export const renderMarkdown = (text: string): string => markdown.render(text);
