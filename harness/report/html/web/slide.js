// For Node.js: `input` is one picture.
process.stdout.write(drawPicture(input).svg + "\n");
