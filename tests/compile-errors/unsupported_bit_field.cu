struct Flags { unsigned ready : 1; };
