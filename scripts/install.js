require('./build');
