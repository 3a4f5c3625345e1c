import type { Image } from '../../extension/protocol/mail';

/** Models scale down anything larger themselves. */
const MAX_SIDE_PX = 2000;
/** In base64. Several of these fit one message. */
const MAX_LENGTH = 1_200_000;
const JPEG_QUALITY = 0.85;
const SHRINK = 0.75;
const SENT_AS_THEY_ARE: Image['mediaType'][] = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

export const addressOf = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`;

const base64Of = (blob: Blob): Promise<string> =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,/, ''));
    reader.onerror = () => reject(reader.error ?? new Error('The image could not be read.'));
    reader.readAsDataURL(blob);
  });

async function redrawn(bitmap: ImageBitmap, scale: number, mediaType: Image['mediaType']): Promise<Image> {
  const [width = 1, height = 1] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d');
  if (!context) throw new Error('The image could not be scaled down.');
  // JPEG has no transparency, and would show it as black.
  context.fillStyle = 'white';
  if (mediaType === 'image/jpeg') context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  return { mediaType, data: await base64Of(await canvas.convertToBlob({ type: mediaType, quality: JPEG_QUALITY })) };
}

/** A pasted or dropped file as an image that a model takes: unchanged if it can be, else scaled down. */
export async function readImage(file: File): Promise<Image> {
  const bitmap = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`${file.name} is not an image that can be attached. Name other files with @.`, { cause });
  });
  try {
    let scale = Math.min(1, MAX_SIDE_PX / Math.max(bitmap.width, bitmap.height));
    const mediaType = SENT_AS_THEY_ARE.find((type) => type === file.type);
    if (mediaType && scale === 1 && (file.size * 4) / 3 <= MAX_LENGTH) return { mediaType, data: await base64Of(file) };
    // PNG first, which keeps the text of a screenshot sharp.
    let image = await redrawn(bitmap, scale, mediaType === 'image/jpeg' ? mediaType : 'image/png');
    for (; image.data.length > MAX_LENGTH; scale *= SHRINK) image = await redrawn(bitmap, scale, 'image/jpeg');
    return image;
  } finally {
    bitmap.close();
  }
}
